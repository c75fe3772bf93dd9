// Finds columns that tell a plan's rows apart, under which a view can be stored and read.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

// Columns in which no two rows are equal, where NULL equals NULL and 2.5 equals 2.50. None of them
// can be left out, so there are none at all if the plan gives at most one row. Primary keys and
// group keys keep their order.
std::optional<std::vector<uint32_t>> FindUniqueKey(const Plan& plan);

// Whether these columns are known to be unique in that sense. Some may be needless.
bool IsUniqueKey(const Plan& plan, const std::vector<uint32_t>& columns);

// Whether the right keys of a join are known to be unique.
bool MatchesAtMostOnce(const Plan& join);

}  // namespace freshet
