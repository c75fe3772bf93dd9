// The conditions on now() that a view can keep up to date.
#pragma once

#include "sql/expr/expr.h"

namespace freshet {

// Whether it is a call of now(), current_date or their like.
bool IsClockCall(const Expr& expr);
bool CallsClock(const Expr& expr);

// Each such call becomes `now`, a timestamptz, cast to the call's type.
Expr WithClock(Expr expr, const Expr& now);

}  // namespace freshet
