// Decorrelates a subquery without looking at the outer rows, by moving what reads its arguments to
// the top, where it becomes the condition of a join. That suits filters and projections, and
// beneath an aggregate, a window or a limit, equalities, whose inner sides become keys.
#pragma once

#include <optional>

#include "sql/binder/correlation.h"

namespace freshet {

// Nothing if that cannot be done, or would run what can fail on rows that no argument picks.
std::optional<Decorrelated> PullUpCorrelation(Plan plan, EmptyGroup empty_group,
                                              ExpansionBudget& expansion);

}  // namespace freshet
