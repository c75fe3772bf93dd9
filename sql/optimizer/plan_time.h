// Decides, for a view or a sink, which operators work by time: where late rows are taken out, what
// waits until it is final, and which joins are bounded in time. docs/time.md has the rules.
#pragma once

#include <string>

#include "sql/catalog/relation.h"
#include "sql/optimizer/time_columns.h"
#include "sql/types/sql_error.h"

namespace freshet {

// `plan` has its conditions in place, and at most one Let outside recursions. Returns the time
// columns that `relation` offers its readers. If one may be behind, the plan gains kLoggedStamps.
TimeColumns PlanTime(Plan& plan, const Relation& relation, FrontierTable& frontiers);

SqlError CannotEmitOnClose(std::string detail);

}  // namespace freshet
