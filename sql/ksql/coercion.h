// ksqlDB's conversions: those that CAST asks for, and those that bring several values to one type.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "sql/expr/expr_list.h"

namespace freshet::ksql {

// Throws if there is no such cast.
Expr CastTo(Expr value, Type type);

// Likewise for a conversion that nobody wrote. That of a constant is made now, and may throw.
Expr Coerce(Expr value, Type type);

// A value of another dialect's type, such as smallint, in the nearest of ksqlDB's.
Expr WithKsqlType(Expr value);

// The narrowest type that holds both. A string becomes a time, and structs unite their fields.
std::optional<Type> Widen(Type left, Type right);
std::optional<Type> Widen(std::span<const Expr> values);

// The type for the items of IN or of a constructor. There a literal takes the kind of the items
// before it. Throws if there is none.
Type TypeOfItems(std::span<const Expr> items);

// Whether INSERT ... VALUES can store such a value, provided that a decimal fits.
bool IsAssignable(Type from, Type to);

}  // namespace freshet::ksql
