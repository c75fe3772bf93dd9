#include "sql/flink/casts.h"

#include <fmt/core.h>

#include <utility>

#include "sql/expr/build.h"
#include "sql/expr/reg_casts.h"
#include "sql/flink/types.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

bool AllParts(Type from, Type to, bool (*holds)(Type from, Type to)) {
  if (from.id != to.id || PartTypeCount(from) != PartTypeCount(to)) return false;
  for (size_t i = 0; i < PartTypeCount(to); ++i) {
    if (!holds(PartType(from, i), PartType(to, i))) return false;
  }
  return true;
}

bool IsTimeCast(Type from, Type to) {
  if (!IsPointInTime(from) || !IsPointInTime(to)) return false;
  return from.id == to.id || IsAnyTimestamp(from) || IsAnyTimestamp(to);
}

bool HasCast(Type from, Type to) {
  if (from == to || from.id == TypeId::kUnknown || IsCharacterString(to)) return true;
  if (HoldsRegValues(to)) return false;
  if (IsForeignToFlink(from) || IsForeignToFlink(to)) return FindCast(from, to).has_value();
  if (IsNested(from.id) || IsNested(to.id)) return AllParts(from, to, HasCast);
  if (IsCharacterString(from)) return to.id != TypeId::kInterval;
  if (IsNumber(from) || from.id == TypeId::kBool) return IsNumber(to) || to.id == TypeId::kBool;
  return from.id == to.id || IsTimeCast(from, to);
}

bool IsAssignable(Type from, Type to) {
  if (from == to || from.id == TypeId::kUnknown) return true;
  if (IsForeignToFlink(from) || IsForeignToFlink(to)) {
    return HasCast(from, to) &&
           (IsCharacterString(from) || CanCast(from, to, CastContext::kAssignment));
  }
  if (IsNested(from.id) || IsNested(to.id)) return AllParts(from, to, IsAssignable);
  if (IsCharacterString(to)) return IsCharacterString(from);
  if (to.id == TypeId::kNumeric || to.id == TypeId::kFloat64) return IsNumber(from);
  if (to.id == TypeId::kFloat32) return IsExactNumber(from);
  if (IntegerBits(to) != 0) return IntegerBits(from) != 0 && IntegerBits(from) <= IntegerBits(to);
  if (IsAnyTimestamp(to)) return IsAnyTimestamp(from);
  return from.id == to.id || (from.id == TypeId::kTimestamp && IsPointInTime(to));
}

bool IsWiderNumber(Type from, Type to) {
  if (IsFloat(to)) return IsExactNumber(from) || from.id == TypeId::kFloat32;
  if (IntegerBits(to) != 0) return IntegerBits(from) != 0 && IntegerBits(from) <= IntegerBits(to);
  if (to == TypeId::kNumeric) return IsExactNumber(from);
  const std::optional<DecimalShape> given = DecimalShapeOf(from);
  const std::optional<DecimalShape> room = DecimalShapeOf(to);
  return given && room && given->whole() <= room->whole() && given->scale <= room->scale;
}

// Whether PostgreSQL's cast means the same. Planners can see through that one.
bool IsNativeCast(Type from, Type to, std::string_view zone) {
  if (IsNumber(from) && IsNumber(to)) return IsWiderNumber(from, to);
  if (to.id == TypeId::kText) return IsExactNumber(from) || from.id == TypeId::kVarchar;
  if (to.id == TypeId::kInterval) return to.modifier < 0;
  if (!IsTimeCast(from, to) || (from.id == TypeId::kTime && to.id != TypeId::kTime)) return false;
  const bool changes_zone = (from.id == TypeId::kTimestampTz) != (to.id == TypeId::kTimestampTz);
  if (changes_zone && !zone.empty()) return false;
  return from.id == TypeId::kDate || TimePrecision(from) <= TimePrecision(to);
}

bool NeverFails(Type from, Type to) {
  if (from == to) return true;
  if (IsForeignToFlink(from) || IsForeignToFlink(to)) return false;
  if (IsNested(from.id)) return AllParts(from, to, NeverFails);
  if (IsCharacterString(from)) return IsCharacterString(to) || to.id == TypeId::kBytea;
  if (from == TypeId::kNumeric || (to.id == TypeId::kNumeric && !DecimalShapeOf(to))) return false;
  return from.id != TypeId::kBytea && from.id != TypeId::kDate;
}

bool IsNullValue(const Expr& expr) {
  const Value* constant = ConstantValueOf(expr);
  return constant != nullptr && constant->is_null();
}

// A constructor's NULL fields have had to take some type, which must not decide a cast.
Type TypeForCast(const Expr& value) {
  if (!IsRowConstructor(value)) return value.type;
  std::vector<RecordField> fields(RecordFields(value.type).begin(), RecordFields(value.type).end());
  for (size_t i = 0; i < fields.size(); ++i)
    fields[i].type = IsNullValue(value.args[i]) ? TypeId::kUnknown : TypeForCast(value.args[i]);
  return RecordType(std::move(fields));
}

Expr Typed(Located value, Type to, BindContext& context) {
  if (value.type() != TypeId::kUnknown) return std::move(value.expr);
  return Coerce(std::move(value), WithoutModifier(to), context.parameters);
}

}  // namespace

Expr FlinkCast(Located value, Type to, OnFailure on_failure, size_t position,
               BindContext& context) {
  if (!HasCast(TypeForCast(value.expr), to)) {
    throw SqlError(
        SqlState::kCannotCoerce,
        fmt::format("cannot cast type {} to {}", FlinkTypeName(value.expr.type), FlinkTypeName(to)))
        .At(position);
  }
  return FlinkConvert(Typed(std::move(value), to, context), to, LocalZone(context), on_failure);
}

Expr FlinkAssign(Located value, const ColumnDefinition& column, BindContext& context) {
  if (!IsAssignable(TypeForCast(value.expr), column.type)) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("column \"{}\" is of type {} but expression is of type {}", column.name,
                    FlinkTypeName(column.type), FlinkTypeName(value.expr.type)))
        .WithHint("You will need to rewrite or cast the expression.")
        .At(value.position);
  }
  return FlinkConvert(std::move(value), column.type, context);
}

Expr FlinkConvert(Located value, Type to, BindContext& context) {
  return FlinkConvert(Typed(std::move(value), to, context), to, LocalZone(context));
}

Expr FlinkConvert(Expr value, Type to, std::string_view zone, OnFailure on_failure) {
  const Type from = value.type;
  if (from == to) return value;
  if (IsNullValue(value)) return MakeNull(to);
  if (to.id == TypeId::kRecord && IsRowConstructor(value) && on_failure == OnFailure::kError) {
    for (size_t i = 0; i < value.args.size(); ++i)
      value.args[i] = FlinkConvert(std::move(value.args[i]), RecordFields(to)[i].type, zone);
    return MakeRecord(to, std::move(value.args));
  }
  if (IsNativeCast(from, to, zone)) return MakeCast(std::move(value), to);
  const bool may_fail = on_failure == OnFailure::kError && !NeverFails(from, to);
  return MakeCallAs(to, may_fail ? "flink_cast" : "flink_try_cast",
                    ExprList(std::move(value), MakeConstant(Value::Text(zone))));
}

std::string_view LocalZone(const BindContext& context) {
  return context.catalog.viewpoint().time_zone;
}

Expr MakeCallAs(Type type, std::string_view name, std::vector<Expr> args) {
  Expr call = MakeCall(name, std::move(args));
  call.type = type;
  return call;
}

}  // namespace freshet
