#include "sql/binder/coercion.h"

#include <fmt/core.h>

#include <utility>

#include "sql/expr/build.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// Only a literal or a parameter is ever unknown. The modifier is left to a cast, except that an
// interval's says how to read the text: INTERVAL '4' SECOND.
Expr ResolveUnknown(const Located& value, Type to, Parameters& parameters) {
  if (const auto* parameter = std::get_if<Parameter>(&value.expr.node)) {
    return parameters.Settle(*parameter, to.id, value.position);
  }
  const Value& literal = std::get<Constant>(value.expr.node).value;
  if (literal.is_null()) return MakeNull(to);
  try {
    const Type read_as = to.id == TypeId::kInterval ? to : Type(to.id);
    return MakeConstant(ParseText(literal.Get<std::string_view>(), read_as));
  } catch (SqlError& error) {
    throw std::move(error).At(value.position);
  }
}

Expr Convert(Located value, Type to, bool is_explicit, Parameters& parameters) {
  if (value.type() == TypeId::kUnknown) value.expr = ResolveUnknown(value, to, parameters);
  // Casts that act alike must compare equal, for GROUP BY to match them.
  const bool may_cut = is_explicit && to.id == TypeId::kVarchar && to.modifier >= 0;
  return MakeCast(std::move(value.expr), to, may_cut);
}

}  // namespace

TypeCategory CategoryOf(TypeId type) {
  switch (type) {
    case TypeId::kBool:
      return TypeCategory::kBoolean;
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
    case TypeId::kFloat32:
    case TypeId::kFloat64:
    case TypeId::kNumeric:
      return TypeCategory::kNumber;
    case TypeId::kText:
    case TypeId::kVarchar:
      return TypeCategory::kString;
    case TypeId::kDate:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return TypeCategory::kDateTime;
    case TypeId::kInterval:
      return TypeCategory::kTimespan;
    case TypeId::kUnknown:
      break;
  }
  return TypeCategory::kUnknown;
}

bool IsPreferred(TypeId type) {
  return type == TypeId::kBool || type == TypeId::kFloat64 || type == TypeId::kText ||
         type == TypeId::kTimestampTz || type == TypeId::kInterval;
}

bool CanCast(TypeId from, TypeId to, CastContext context) {
  const std::optional<CastContext> needed = FindCast(from, to);
  return needed && *needed <= context;
}

std::optional<TypeId> CommonType(TypeId first, TypeId second) {
  if (first == TypeId::kUnknown) return second;
  if (second == TypeId::kUnknown) return first;
  if (CategoryOf(first) != CategoryOf(second)) return std::nullopt;
  const bool second_is_wider = CanCast(first, second, CastContext::kImplicit) &&
                               !CanCast(second, first, CastContext::kImplicit);
  return second_is_wider && !IsPreferred(first) ? second : first;
}

TypeId RequireCommonType(TypeId first, TypeId second, std::string_view construct, size_t position) {
  if (const std::optional<TypeId> common = CommonType(first, second)) return *common;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("{} types {} and {} cannot be matched", construct, TypeName(first),
                             TypeName(second)))
      .At(position);
}

TypeId RequireCommonType(std::span<const Located> values, std::string_view construct) {
  TypeId common = TypeId::kUnknown;
  for (const Located& value : values) {
    common = RequireCommonType(common, value.type(), construct, value.position);
  }
  return common == TypeId::kUnknown ? TypeId::kText : common;
}

Expr Coerce(Located value, Type to, Parameters& parameters) {
  if (value.type() == to.id && to.modifier < 0) return std::move(value.expr);
  return Convert(std::move(value), to, /*is_explicit=*/false, parameters);
}

Expr CoerceUnknownToText(Located value, Parameters& parameters) {
  if (value.type() != TypeId::kUnknown) return std::move(value.expr);
  return ResolveUnknown(value, TypeId::kText, parameters);
}

std::vector<Expr> CoerceToCommonType(std::vector<Located> values, std::string_view construct,
                                     Parameters& parameters) {
  const TypeId common = RequireCommonType(values, construct);
  std::vector<Expr> exprs;
  exprs.reserve(values.size());
  for (Located& value : values) exprs.push_back(Coerce(std::move(value), common, parameters));
  return exprs;
}

Expr CoerceExplicitly(Located value, Type to, size_t position, Parameters& parameters) {
  if (!CanCast(value.type(), to.id, CastContext::kExplicit)) {
    throw SqlError(SqlState::kCannotCoerce, fmt::format("cannot cast type {} to {}",
                                                        TypeName(value.type()), TypeName(to.id)))
        .At(position);
  }
  return Convert(std::move(value), to, /*is_explicit=*/true, parameters);
}

Expr CoerceArgument(Located value, TypeId to, std::string_view construct, Parameters& parameters) {
  if (!CanCast(value.type(), to, CastContext::kAssignment)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("argument of {} must be type {}, not type {}", construct,
                               TypeName(to), TypeName(value.type())))
        .At(value.position);
  }
  return Coerce(std::move(value), to, parameters);
}

Expr CoerceToColumn(Located value, const ColumnDefinition& column, std::string_view what,
                    Parameters& parameters) {
  if (!CanCast(value.type(), column.type.id, CastContext::kAssignment)) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("column \"{}\" is of type {} but {} is of type {}", column.name,
                               TypeName(column.type.id), what, TypeName(value.type())))
        .WithHint("You will need to rewrite or cast the expression.")
        .At(value.position);
  }
  return Convert(std::move(value), column.type, /*is_explicit=*/false, parameters);
}

}  // namespace freshet
