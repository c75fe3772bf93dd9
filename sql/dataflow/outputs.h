// The roots of circuits: what becomes of a job's result.
#pragma once

#include <functional>
#include <memory>

#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

// Writes a materialized view's rows, and shows each batch of changes to `changed`, from any
// thread and in the shape of its log. `layout` outlives the operator.
std::unique_ptr<Operator> MakeViewWriter(const Layout& layout, const JobContext& context,
                                         std::function<void(const Batch&)> changed);

// Only shows the changes: a sink stores no rows.
std::unique_ptr<Operator> MakeSinkOutput(std::function<void(const Batch&)> changed);

}  // namespace freshet
