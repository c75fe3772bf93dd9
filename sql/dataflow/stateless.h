// Operators that treat each row by itself. A row that fails is set aside.
#pragma once

#include <memory>

#include "sql/dataflow/failed_rows.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// The plan nodes outlive the operators.
std::unique_ptr<Operator> MakeFilterOperator(const Filter& filter, FailedRows& failed,
                                             Outlet outlet);
std::unique_ptr<Operator> MakeProjectOperator(const Project& project, FailedRows& failed,
                                              Outlet outlet);

}  // namespace freshet
