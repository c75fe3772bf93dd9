// Reads of one row by its key, which are cheap enough to answer on a network thread.
#pragma once

#include <optional>

#include "sql/expr/evaluate.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"
#include "storage/store/version.h"

namespace freshet {

// The relation that an optimized plan reads, if the plan is only Project, Filter, Sort and Limit
// over a kKeyed Scan whose whole key is given. Ask once for each plan.
std::optional<RelationId> PointReadRelation(const Plan& plan);

// The whole result of such a plan over that relation's `rows`. Nothing if the answer is not in
// memory: then run the plan with OpenQuery on a thread that may wait.
std::optional<Batch> TryPointRead(const Plan& plan, const storage::KeyspaceView& rows,
                                  const EvalContext& context);

}  // namespace freshet
