#include "sql/ksql/coercion.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/evaluate.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/ksql_text.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/types.h"
#include "sql/types/nested.h"

namespace freshet::ksql {
namespace {

const RecordField* FindField(Type record, std::string_view name) {
  const std::span<const RecordField> fields = RecordFields(record);
  const auto found = std::ranges::find(fields, name, &RecordField::name);
  return found == fields.end() ? nullptr : &*found;
}

// Whether `holds` for the parts of two arrays or maps, or for the fields that two structs share.
bool HoldsForParts(Type from, Type to, bool (*holds)(Type, Type)) {
  if (from.id != to.id) return false;
  if (from.id == TypeId::kRecord) {
    return std::ranges::all_of(RecordFields(from), [&](const RecordField& field) {
      const RecordField* target = FindField(to, field.name);
      return target == nullptr || holds(field.type, target->type);
    });
  }
  for (size_t i = 0; i < PartTypeCount(to); ++i) {
    if (!holds(PartType(from, i), PartType(to, i))) return false;
  }
  return true;
}

bool HasCast(Type from, Type to) {
  if (from == to || from.id == TypeId::kUnknown) return true;
  if (IsNested(to.id)) return HoldsForParts(from, to, HasCast);
  if (from.id == TypeId::kBytea || to.id == TypeId::kBytea) return false;
  if (from.id == to.id || to.id == TypeId::kText) return true;
  if (from.id == TypeId::kText)
    return to.id == TypeId::kBool || NumberRank(to) > 0 || IsTimeType(to);
  if (from.id == TypeId::kTimestamp) return IsTimeType(to);
  if (from.id == TypeId::kDate) return to.id == TypeId::kTimestamp;
  return NumberRank(from) > 0 && NumberRank(to) > 0;
}

Type WiderNumber(Type left, Type right) {
  const Type wider = NumberRank(left) < NumberRank(right) ? right : left;
  if (wider.id != TypeId::kNumeric) return wider;
  const std::optional<DecimalShape> one = ShapeOf(left);
  const std::optional<DecimalShape> other = ShapeOf(right);
  if (!one || !other) return TypeId::kNumeric;
  return DecimalOf(std::max(one->whole(), other->whole()), std::max(one->scale, other->scale));
}

// The fields of `added`, and then the others of `known`. `unite` gives the type of a shared one.
template <typename Unite>
std::optional<Type> UniteStructs(Type known, Type added, Unite unite) {
  std::vector<RecordField> fields(RecordFields(added).begin(), RecordFields(added).end());
  for (const RecordField& field : RecordFields(known)) {
    const RecordField* shared = FindField(added, field.name);
    if (shared == nullptr) {
      fields.push_back(field);
      continue;
    }
    const size_t index = shared - RecordFields(added).data();
    const std::optional<Type> united = unite(field.type, index);
    if (!united) return std::nullopt;
    fields[index].type = *united;
  }
  return StructOf(std::move(fields));
}

std::optional<Type> WidenNested(Type left, Type right) {
  const auto widen_part = [right](Type part, size_t index) {
    return Widen(part, PartType(right, index));
  };
  if (left.id == TypeId::kRecord) return UniteStructs(left, right, widen_part);
  const std::optional<Type> first = widen_part(PartType(left, 0), 0);
  if (!first) return std::nullopt;
  if (left.id == TypeId::kArray) return ArrayType(*first);
  const std::optional<Type> value = widen_part(MapValueType(left), 1);
  return value ? std::optional(MapType(*first, *value)) : std::nullopt;
}

Type TypeOfNumberIn(std::string_view text, Type wanted) {
  if (const std::optional<int64_t> integer = ReadKsqlInteger(text))
    return std::in_range<int32_t>(*integer) ? TypeId::kInt32 : TypeId::kInt64;
  Arena arena;
  if (const std::optional<Numeric> decimal = ReadFlinkDecimal(text, arena))
    return DecimalOf(*decimal);
  throw UnreadableAs(text, KsqlTypeName(wanted));
}

std::optional<Type> AdmitLiteral(Type known, const Value& literal) {
  const Type type = literal.type();
  if (known.id == TypeId::kText && (type.id == TypeId::kBool || NumberRank(type) > 0)) return known;
  if (type.id != TypeId::kText) return Widen(known, type);
  const auto text = literal.Get<std::string_view>();
  if (NumberRank(known) > 0) return WiderNumber(known, TypeOfNumberIn(text, known));
  if (known.id != TypeId::kBool) return Widen(known, type);
  if (!ReadKsqlBoolean(text)) throw UnreadableAs(text, "BOOLEAN");
  return known;
}

std::optional<Type> Admit(Type known, const Expr& item);

// Every `step`th of `items`.
std::optional<Type> AdmitEach(Type known, std::span<const Expr> items, size_t step) {
  std::optional<Type> type = known;
  for (size_t i = 0; i < items.size() && type; i += step) type = Admit(*type, items[i]);
  return type;
}

// The type of a list once `item` is in it. The literals in a constructor count as literals.
std::optional<Type> Admit(Type known, const Expr& item) {
  if (const Value* literal = ConstantValueOf(item); literal != nullptr && !literal->is_null())
    return AdmitLiteral(known, *literal);
  if (IsForm(item, Form::kOrNull) && IsNested(item.type.id)) return Admit(known, item.args[0]);
  const std::string_view constructor = known.id == item.type.id ? FunctionNameOf(item) : "";
  const std::span<const Expr> args = item.args;
  if (constructor == "row")
    return UniteStructs(known, item.type,
                        [args](Type field, size_t index) { return Admit(field, args[index]); });
  if (constructor == "array") {
    const std::optional<Type> element = AdmitEach(ElementType(known), args, 1);
    return element ? std::optional(ArrayType(*element)) : std::nullopt;
  }
  if (constructor != "ksql_map") return Widen(known, item.type);
  const std::optional<Type> key = AdmitEach(MapKeyType(known), args, 2);
  const std::optional<Type> value = AdmitEach(MapValueType(known), args.subspan(1), 2);
  return key && value ? std::optional(MapType(*key, *value)) : std::nullopt;
}

}  // namespace

Expr CastTo(Expr value, Type type) {
  const Type from = value.type;
  if (from == type) return value;
  if (from.id == TypeId::kUnknown) return MakeNull(type);
  if (!HasCast(from, type)) {
    throw SqlError(SqlState::kCannotCoerce,
                   fmt::format("cannot cast {} to {}", KsqlTypeName(from), KsqlTypeName(type)));
  }
  const bool widens = NumberRank(from) > 0 && NumberRank(from) <= NumberRank(type);
  if (widens || (IsTimeType(from) && IsTimeType(type))) return MakeCast(std::move(value), type);
  return MakeTypedCall("ksql_cast", type, ExprList(std::move(value)));
}

Expr Coerce(Expr value, Type type) {
  if (value.type == type) return value;
  const bool is_constant = ConstantValueOf(value) != nullptr;
  Expr converted = CastTo(std::move(value), type);
  return is_constant ? MakeConstant(EvaluateConstant(converted, {})) : std::move(converted);
}

Expr WithKsqlType(Expr value) {
  switch (value.type.id) {
    case TypeId::kInt16:
      return MakeCast(std::move(value), TypeId::kInt32);
    case TypeId::kFloat32:
      return MakeCast(std::move(value), TypeId::kFloat64);
    case TypeId::kVarchar:
    case TypeId::kChar:
      return MakeCast(std::move(value), TypeId::kText);
    case TypeId::kTimestampTz:
      return MakeCast(std::move(value), TypeId::kTimestamp);
    default:
      return value;
  }
}

std::optional<Type> Widen(Type left, Type right) {
  if (left == right || right.id == TypeId::kUnknown) return left;
  if (left.id == TypeId::kUnknown) return right;
  if (NumberRank(left) > 0 && NumberRank(right) > 0) return WiderNumber(left, right);
  if (left.id == right.id && IsNested(left.id)) return WidenNested(left, right);
  if (IsTimeType(left) && (right.id == left.id || right.id == TypeId::kText)) return left.id;
  if (IsTimeType(right) && left.id == TypeId::kText) return right.id;
  const auto has_day = [](Type type) {
    return type.id == TypeId::kDate || type.id == TypeId::kTimestamp;
  };
  return has_day(left) && has_day(right) ? std::optional<Type>(TypeId::kTimestamp) : std::nullopt;
}

std::optional<Type> Widen(std::span<const Expr> values) {
  std::optional<Type> type = Type();
  for (size_t i = 0; i < values.size() && type; ++i) type = Widen(*type, values[i].type);
  return type;
}

Type TypeOfItems(std::span<const Expr> items) {
  Type known;
  for (const Expr& item : items) {
    const std::optional<Type> type = Admit(known, item);
    if (!type) {
      throw SqlError(SqlState::kDatatypeMismatch,
                     fmt::format("types {} and {} cannot be matched", KsqlTypeName(known),
                                 KsqlTypeName(item.type)))
          .WithHint("You might need to add explicit type casts.");
    }
    known = *type;
  }
  return known;
}

bool IsAssignable(Type from, Type to) {
  if (from.id == TypeId::kUnknown) return true;
  if (from.id == TypeId::kRecord && to.id == from.id) {
    for (const RecordField& field : RecordFields(from)) {
      if (FindField(to, field.name) == nullptr) return false;
    }
  }
  if (IsNested(to.id)) return HoldsForParts(from, to, IsAssignable);
  const std::optional<Type> wider = Widen(from, to);
  return wider && wider->id == to.id;
}

}  // namespace freshet::ksql
