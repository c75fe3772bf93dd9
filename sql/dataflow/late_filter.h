// Maintains a LateFilter. It has no state: each change is judged by its own arrival watermark. One
// that is not behind costs a comparison.
#pragma once

#include <memory>

#include "sql/dataflow/late_rows.h"

namespace freshet {

// `filter` outlives the operator.
std::unique_ptr<Operator> MakeLateFilterOperator(const LateFilter& filter, LateRows& late,
                                                 Outlet outlet);

}  // namespace freshet
