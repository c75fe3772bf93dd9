#include "sql/binder/coercion.h"

#include <fmt/core.h>

#include <utility>

#include "sql/expr/build.h"
#include "sql/expr/reg_casts.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

// The words for the present follow the transaction, as now() does, so a cached plan stays right.
std::optional<Expr> ReadRelativeTime(std::string_view text, Type to) {
  if (CategoryOf(to) != TypeCategory::kDateTime) return std::nullopt;
  const std::string_view word = TrimSpaces(text);
  if (EqualsIgnoringCase(word, "now")) return MakeCast(MakeCall("now", std::vector<Expr>()), to);
  if (to.id == TypeId::kTime) return std::nullopt;
  int32_t days = -1;
  for (const std::string_view day : {"yesterday", "today", "tomorrow"}) {
    if (EqualsIgnoringCase(word, day)) {
      return MakeCast(MakeCall("+", MakeCall("current_date", std::vector<Expr>()),
                               MakeConstant(Value::Of(TypeId::kInt32, days))),
                      to);
    }
    ++days;
  }
  return std::nullopt;
}

// Only a literal or a parameter is ever unknown. The modifier is left to a cast, except that an
// interval's says how to read the text: INTERVAL '4' SECOND.
Expr ResolveUnknown(const Located& value, Type to, Parameters& parameters) {
  if (const auto* parameter = std::get_if<Parameter>(&value.expr.node)) {
    return parameters.Settle(*parameter, WithoutModifier(to), value.position);
  }
  const Value& literal = std::get<Constant>(value.expr.node).value;
  if (literal.is_null()) return MakeNull(to);
  if (std::optional<Expr> time = ReadRelativeTime(literal.Get<std::string_view>(), to))
    return std::move(*time);
  if (HoldsRegValues(to))
    return MakeRegCast(MakeConstant(Value::Text(literal.Get<std::string_view>())), to);
  // The syntax of paths is known to their functions, and so to the cast, but not to ParseText.
  if (to.id == TypeId::kJsonPath)
    return MakeCast(MakeConstant(Value::Text(literal.Get<std::string_view>())), to,
                    /*is_explicit=*/true);
  try {
    const Type read_as = to.id == TypeId::kInterval ? to : WithoutModifier(to);
    return MakeConstant(ParseText(literal.Get<std::string_view>(), read_as));
  } catch (SqlError& error) {
    throw std::move(error).At(value.position);
  }
}

// Casts that act alike must compare equal, for GROUP BY to match them.
bool MayCutString(Type to) {
  if (to.id == TypeId::kArray) return MayCutString(ElementType(to));
  if (to.id == TypeId::kRecord || to.id == TypeId::kMap) return true;
  return CategoryOf(to) == TypeCategory::kString && to.modifier >= 0;
}

bool IsTextConstant(const Expr& expr) {
  return expr.type == TypeId::kText && ConstantValueOf(expr) != nullptr;
}

Expr AsUnknown(const Value& text) {
  if (text.is_null()) return MakeNull(TypeId::kUnknown);
  return MakeConstant(Value::Text(text.Get<std::string_view>(), TypeId::kUnknown));
}

Expr Convert(Located value, Type to, bool is_explicit, Parameters& parameters);

Expr ConvertFields(Located row, Type to, bool is_explicit, Parameters& parameters) {
  const std::span<const RecordField> wanted = RecordFields(to);
  std::vector<Expr> fields = std::move(row.expr.args);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (IsTextConstant(fields[i])) fields[i] = AsUnknown(*ConstantValueOf(fields[i]));
    fields[i] =
        Convert({std::move(fields[i]), row.position}, wanted[i].type, is_explicit, parameters);
  }
  return MakeRecord(to, std::move(fields));
}

Expr Convert(Located value, Type to, bool is_explicit, Parameters& parameters) {
  if (to.id == TypeId::kRecord && IsRowConstructor(value.expr)) {
    return ConvertFields(std::move(value), to, is_explicit, parameters);
  }
  if (value.type() == TypeId::kUnknown) value.expr = ResolveUnknown(value, to, parameters);
  return MakeCast(std::move(value.expr), to, is_explicit && MayCutString(to));
}

bool IsAnonymous(Type record) { return DeclarationOf(record).name.empty(); }

// PostgreSQL has one type for all anonymous records. Here they meet field by field.
std::optional<Type> CommonRecord(Type first, Type second) {
  if (!IsAnonymous(first) || !IsAnonymous(second)) {
    if (IsAnonymous(first)) std::swap(first, second);
    if (!IsAnonymous(second) || !CanCast(second, first, CastContext::kAssignment)) return {};
    return first;
  }
  const std::span<const RecordField> others = RecordFields(second);
  std::vector<RecordField> fields(RecordFields(first).begin(), RecordFields(first).end());
  if (fields.size() != others.size()) return std::nullopt;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].type == others[i].type) continue;
    const std::optional<Type> common = CommonType(fields[i].type, others[i].type);
    if (!common) return std::nullopt;
    fields[i].type = *common;
  }
  return RecordType(std::move(fields));
}

SqlError NoOperatorFor(std::string_view purpose, Type type, size_t position) {
  return SqlError(SqlState::kUndefinedFunction,
                  fmt::format("could not identify an {} operator for type {}", purpose,
                              TypeName(WithoutModifier(type))))
      .At(position);
}

}  // namespace

TypeCategory CategoryOf(Type type) {
  if (NeedsDetails(type.id) && type.details == nullptr) return TypeCategory::kPseudo;
  if (IsRegType(type.id)) return TypeCategory::kNumber;
  switch (type.id) {
    case TypeId::kUnknown:
      return TypeCategory::kUnknown;
    case TypeId::kBool:
      return TypeCategory::kBoolean;
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
    case TypeId::kFloat32:
    case TypeId::kFloat64:
    case TypeId::kNumeric:
    case TypeId::kOid:
      return TypeCategory::kNumber;
    case TypeId::kText:
    case TypeId::kVarchar:
    case TypeId::kChar:
    case TypeId::kName:
      return TypeCategory::kString;
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return TypeCategory::kDateTime;
    case TypeId::kInterval:
      return TypeCategory::kTimespan;
    case TypeId::kArray:
      return TypeCategory::kArray;
    case TypeId::kRecord:
      return TypeCategory::kComposite;
    case TypeId::kEnum:
      return TypeCategory::kEnum;
    default:
      return IsPseudoType(type.id) ? TypeCategory::kPseudo : TypeCategory::kOther;
  }
}

bool IsPreferred(Type type) {
  return type.id == TypeId::kBool || type.id == TypeId::kFloat64 || type.id == TypeId::kText ||
         type.id == TypeId::kTimestampTz || type.id == TypeId::kInterval || type.id == TypeId::kOid;
}

bool CanCast(Type from, Type to, CastContext context) {
  const std::optional<CastContext> needed = FindCast(from, to);
  return needed && *needed <= context;
}

std::optional<Type> CommonType(Type first, Type second) {
  first = WithoutModifier(first);
  second = WithoutModifier(second);
  if (first == TypeId::kUnknown) return second;
  if (second == TypeId::kUnknown || first == second) return first;
  if (CategoryOf(first) != CategoryOf(second)) return std::nullopt;
  if (first.id == TypeId::kRecord) return CommonRecord(first, second);
  if (first.id == TypeId::kArray) {
    const std::optional<Type> element = CommonType(ElementType(first), ElementType(second));
    if (!element) return std::nullopt;
    return ArrayType(*element);
  }
  if (CanCast(second, first, CastContext::kImplicit)) return first;
  if (CanCast(first, second, CastContext::kImplicit)) return second;
  return std::nullopt;
}

Type RequireCommonType(Type first, Type second, std::string_view construct, size_t position) {
  if (const std::optional<Type> common = CommonType(first, second)) return *common;
  const std::string first_name = TypeName(WithoutModifier(first));
  const std::string second_name = TypeName(WithoutModifier(second));
  if (CategoryOf(first) == CategoryOf(second)) {
    throw SqlError(SqlState::kCannotCoerce, fmt::format("{} could not convert type {} to {}",
                                                        construct, second_name, first_name))
        .At(position);
  }
  throw SqlError(SqlState::kDatatypeMismatch, fmt::format("{} types {} and {} cannot be matched",
                                                          construct, first_name, second_name))
      .At(position);
}

Type RequireCommonType(std::span<const Located> values, std::string_view construct) {
  Type common;
  for (const Located& value : values) {
    common = RequireCommonType(common, OpenTypeOf(value.expr), construct, value.position);
  }
  return WithTextForUnknown(common);
}

bool IsRowConstructor(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->is_internal && call->function->name == "row";
}

Type OpenTypeOf(const Expr& expr) {
  if (!IsRowConstructor(expr) || !IsAnonymous(expr.type)) return WithoutModifier(expr.type);
  std::vector<RecordField> fields(RecordFields(expr.type).begin(), RecordFields(expr.type).end());
  for (size_t i = 0; i < fields.size(); ++i) {
    if (IsTextConstant(expr.args[i])) fields[i].type = TypeId::kUnknown;
    if (IsRowConstructor(expr.args[i])) fields[i].type = OpenTypeOf(expr.args[i]);
  }
  return RecordType(std::move(fields));
}

Type WithTextForUnknown(Type type) {
  if (type.id == TypeId::kUnknown) return TypeId::kText;
  if (type.id != TypeId::kRecord || !IsAnonymous(type)) return type;
  std::vector<RecordField> fields(RecordFields(type).begin(), RecordFields(type).end());
  for (RecordField& field : fields) field.type = WithTextForUnknown(field.type);
  return RecordType(std::move(fields));
}

void RequireEquality(Type type, size_t position) {
  if (!IsComparable(type)) throw NoOperatorFor("equality", type, position);
}

void RequireOrdering(Type type, size_t position) {
  if (IsComparable(type)) return;
  throw NoOperatorFor("ordering", type, position)
      .WithHint("Use an explicit ordering operator or modify the query.");
}

Expr Coerce(Located value, Type to, Parameters& parameters) {
  if (value.type() == to) return std::move(value.expr);
  return Convert(std::move(value), to, /*is_explicit=*/false, parameters);
}

Expr CoerceUnknownToText(Located value, Parameters& parameters) {
  if (value.type() != TypeId::kUnknown) return std::move(value.expr);
  return ResolveUnknown(value, TypeId::kText, parameters);
}

Expr CoerceExplicitly(Located value, Type to, size_t position, Parameters& parameters) {
  if (!CanCast(OpenTypeOf(value.expr), to, CastContext::kExplicit)) {
    throw SqlError(SqlState::kCannotCoerce,
                   fmt::format("cannot cast type {} to {}", TypeName(value.type()),
                               TypeName(WithoutModifier(to))))
        .At(position);
  }
  return Convert(std::move(value), to, /*is_explicit=*/true, parameters);
}

Expr CoerceArgument(Located value, Type to, std::string_view construct, Parameters& parameters) {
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
  if (!CanCast(OpenTypeOf(value.expr), column.type, CastContext::kAssignment)) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("column \"{}\" is of type {} but {} is of type {}", column.name,
                    TypeName(WithoutModifier(column.type)), what, TypeName(value.type())))
        .WithHint("You will need to rewrite or cast the expression.")
        .At(value.position);
  }
  return Convert(std::move(value), column.type, /*is_explicit=*/false, parameters);
}

}  // namespace freshet
