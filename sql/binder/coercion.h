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
  Type type() const { return WithoutModifier(expr.type); }

  Expr expr;
  size_t position = 0;
};

enum class TypeCategory : uint8_t {
  kUnknown,
  kBoolean,
  kNumber,
  kString,
  kDateTime,
  kTimespan,
  kArray,
  kComposite,
  kEnum,
  kOther,
  kPseudo,
};

TypeCategory CategoryOf(Type type);
bool IsPreferred(Type type);  // Within its category.
bool CanCast(Type from, Type to, CastContext context);

// The type, without a modifier, of a result that may be either; nothing if there is none. It is
// unknown if both are.
std::optional<Type> CommonType(Type first, Type second);

// Text if all are unknown. `construct` is for the error: "CASE".
Type RequireCommonType(std::span<const Located> values, std::string_view construct);
Type RequireCommonType(Type first, Type second, std::string_view construct, size_t position);

// Whether it is ROW(...) or a whole row, whose `args` are the fields.
bool IsRowConstructor(const Expr& expr);

// The type of `expr` for choosing a cast. A row constructor has had to take its quoted literals and
// NULLs as text, but here those fields are unknown again.
Type OpenTypeOf(const Expr& expr);
Type WithTextForUnknown(Type type);  // In the fields of a record too.

// These throw 42883 for a type that cannot be grouped or sorted, such as json.
void RequireEquality(Type type, size_t position);
void RequireOrdering(Type type, size_t position);

// Converts by a cast that exists. A quoted literal is read here and now, and an untyped parameter
// takes the type. A value that has the type already keeps its modifier, unless `to` gives one.
Expr Coerce(Located value, Type to, Parameters& parameters);
Expr CoerceUnknownToText(Located value, Parameters& parameters);

// These throw if there is no cast for the occasion.
Expr CoerceExplicitly(Located value, Type to, size_t position, Parameters& parameters);
Expr CoerceArgument(Located value, Type to, std::string_view construct, Parameters& parameters);

// `what` is for the error: "expression".
Expr CoerceToColumn(Located value, const ColumnDefinition& column, std::string_view what,
                    Parameters& parameters);

}  // namespace freshet
