// Tells the expressions whose value a session's time zone can change.
#pragma once

#include "sql/expr/expr.h"

namespace freshet {

// It errs towards true.
bool MayDependOnZone(const Expr& expr);

}  // namespace freshet
