// Plans a join whose right side reads the columns of its left.
#pragma once

#include "sql/binder/context.h"
#include "sql/binder/dependent_join.h"

namespace freshet {

// `kind` is inner or left. Like the result, `condition` has the columns of both sides.
Plan PlanLateralJoin(JoinKind kind, Plan left, Dependent right, Expr condition,
                     BindContext& context);

}  // namespace freshet
