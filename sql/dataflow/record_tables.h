// Maintains NetRecords and LatestRows.
//
// State: for each key, that it is present, or its row. A window's end leads the key, so those that
//        have expired go as one range.
// Cost:  a look-up for each record.
#pragma once

#include <memory>

#include "sql/dataflow/record_operator.h"

namespace freshet {

std::unique_ptr<Operator> MakeNetRecords(const Plan& plan, const JobContext& context,
                                         Outlet outlet);
std::unique_ptr<Operator> MakeLatestRows(const Plan& plan, const JobContext& context,
                                         Outlet outlet);

}  // namespace freshet
