// Casts to regclass and its kin. They need the catalog, so they are calls of stable functions.
#pragma once

#include <optional>
#include <string>

#include "sql/expr/expr.h"

namespace freshet {

// Whether it is a reg type or an array of one.
bool HoldsRegValues(Type type);

// `operand` is text, an oid, or an array of those if `to` is an array.
Expr MakeRegCast(Expr operand, Type to);

// The operand of such a call, or null if `expr` is something else.
const Expr* RegCastOperand(const Expr& expr);

// The text of a cast of a constant: s for 's'::regclass, and for the 's' of nextval('s').
std::optional<std::string> RegCastLiteral(const Expr& expr);

}  // namespace freshet
