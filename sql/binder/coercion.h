// Chooses the types that expressions meet at, and the casts that take them there. The rules are
// those of PostgreSQL's chapter on type conversion.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sql/binder/parameters.h"
#include "sql/catalog/relation.h"
#include "sql/functions/casts.h"

namespace freshet {

// An expression, and where an error about it should point.
struct Located {
  TypeId type() const { return expr.type.id; }

  Expr expr;
  size_t position = 0;
};

enum class TypeCategory : uint8_t { kUnknown, kBoolean, kNumber, kString, kDateTime, kTimespan };

TypeCategory CategoryOf(TypeId type);
bool IsPreferred(TypeId type);  // Within its category.
bool CanCast(TypeId from, TypeId to, CastContext context);

// The type of a result that may be either; nothing if they are of different categories. It is
// unknown if both are.
std::optional<TypeId> CommonType(TypeId first, TypeId second);

// Text if all are unknown. `construct` is for the error: "CASE".
TypeId RequireCommonType(std::span<const Located> values, std::string_view construct);
TypeId RequireCommonType(TypeId first, TypeId second, std::string_view construct, size_t position);

// Converts by a cast that exists. A quoted literal is read here and now, and an untyped parameter
// takes the type. A value that has the type already keeps its modifier, unless `to` gives one.
Expr Coerce(Located value, Type to, Parameters& parameters);
Expr CoerceUnknownToText(Located value, Parameters& parameters);
std::vector<Expr> CoerceToCommonType(std::vector<Located> values, std::string_view construct,
                                     Parameters& parameters);

// These throw if there is no cast for the occasion.
Expr CoerceExplicitly(Located value, Type to, size_t position, Parameters& parameters);
Expr CoerceArgument(Located value, TypeId to, std::string_view construct, Parameters& parameters);

// `what` is for the error: "expression".
Expr CoerceToColumn(Located value, const ColumnDefinition& column, std::string_view what,
                    Parameters& parameters);

}  // namespace freshet
