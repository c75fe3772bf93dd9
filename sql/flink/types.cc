#include "sql/flink/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "sql/binder/coercion.h"
#include "sql/binder/type_names.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

constexpr int32_t kMaxWrittenTimePrecision = 9;

// Flink's longest string is any string, and one longer than a varchar can be is as good as that.
constexpr int32_t kLongestVarchar = 10 << 20;

SqlError BadType(std::string message, const ast::TypeName& name) {
  return SqlError(SqlState::kInvalidParameterValue, std::move(message)).At(name.name.position);
}

int32_t ModifierOf(const ast::TypeName& name, size_t index, std::string_view what, int32_t least,
                   int32_t greatest, int32_t fallback) {
  const int32_t value = index < name.modifiers.size() ? name.modifiers[index] : fallback;
  if (value >= least && value <= greatest) return value;
  throw BadType(
      fmt::format("the {} of {} must be between {} and {}", what, name.name.name, least, greatest),
      name);
}

int32_t LengthOf(const ast::TypeName& name, int32_t fallback) {
  return ModifierOf(name, 0, "length", 1, std::numeric_limits<int32_t>::max(), fallback);
}

Type TimeTypeOf(const ast::TypeName& name, TypeId id, int32_t fallback) {
  return TimestampType(id, ModifierOf(name, 0, "precision", 0, kMaxWrittenTimePrecision, fallback));
}

std::optional<Type> FindPlainType(std::string_view name) {
  using enum TypeId;
  static const std::pair<std::string_view, Type> kTypes[] = {
      {"boolean", kBool},  {"tinyint", TinyIntType()}, {"smallint", kInt16}, {"int", kInt32},
      {"integer", kInt32}, {"bigint", kInt64},         {"float", kFloat32},  {"double", kFloat64},
      {"real", kFloat32},  {"string", kText},          {"bytes", kBytea},    {"date", kDate}};
  for (const auto& [spelling, type] : kTypes) {
    if (spelling == name) return type;
  }
  return std::nullopt;
}

std::optional<Type> FindTypeWithModifiers(const ast::TypeName& name) {
  const std::string& word = name.name.name;
  if (word == "decimal" || word == "dec" || word == "numeric") {
    if (name.modifiers.size() > 2) throw BadType("invalid DECIMAL type modifier", name);
    const int32_t precision = ModifierOf(name, 0, "precision", 1, kMaxDecimalPrecision, 10);
    return NumericType(precision, ModifierOf(name, 1, "scale", 0, precision, 0));
  }
  if (name.modifiers.size() > 1) return std::nullopt;
  if (word == "varchar") {
    const int32_t length = LengthOf(name, std::numeric_limits<int32_t>::max());
    return length > kLongestVarchar ? Type(TypeId::kText) : VarcharType(length);
  }
  if (word == "char") return CharType(LengthOf(name, 1));
  if (word == "binary" || word == "varbinary") return TypeId::kBytea;
  if (word == "time") return TimeTypeOf(name, TypeId::kTime, 0);
  if (word == "timestamp") return TimeTypeOf(name, TypeId::kTimestamp, kMaxTimePrecision);
  if (word == "timestamp_ltz") return TimeTypeOf(name, TypeId::kTimestampTz, kMaxTimePrecision);
  return std::nullopt;
}

Type RowTypeOf(const ast::TypeName& name, const BindContext& context) {
  std::vector<RecordField> fields;
  for (const ast::Name& field : name.field_names) {
    if (fields.size() == kMaxColumns) throw BadType("the row has too many fields", name);
    if (std::ranges::count(fields, field.text, &RecordField::name) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("field \"{}\" specified more than once", field.text))
          .At(field.position);
    }
    fields.push_back({field.text, ResolveFlinkType(name.members[fields.size()], context)});
  }
  return RecordType(std::move(fields));
}

Type ResolveWithoutBrackets(const ast::TypeName& name, const BindContext& context) {
  const auto member = [&](size_t index) { return ResolveFlinkType(name.members[index], context); };
  if (name.kind == ast::TypeName::Kind::kStruct) return RowTypeOf(name, context);
  if (name.kind == ast::TypeName::Kind::kMap) return MapType(member(0), member(1));
  if (name.members.size() == 1)
    return name.name.name == "multiset" ? MultisetType(member(0)) : ArrayType(member(0));
  if (const std::optional<Type> type = FindTypeWithModifiers(name)) return *type;
  if (const std::optional<Type> type = FindPlainType(name.name.name)) {
    if (name.modifiers.empty()) return *type;
    throw BadType(fmt::format("type {} takes no modifier", FlinkTypeName(*type)), name);
  }
  return ResolveType({name.name, name.modifiers, name.interval_range},
                     BindContext{context.catalog});
}

Type CommonNumber(Type first, Type second) {
  if (IsFloat(first) || IsFloat(second)) {
    const auto is_narrow = [](Type type) {
      return type.id == TypeId::kFloat32 || IntegerBits(type) != 0;
    };
    return is_narrow(first) && is_narrow(second) ? TypeId::kFloat32 : TypeId::kFloat64;
  }
  if (first.id != TypeId::kNumeric && second.id != TypeId::kNumeric)
    return IntegerBits(first) > IntegerBits(second) ? first : second;
  const std::optional<DecimalShape> one = DecimalShapeOf(first);
  const std::optional<DecimalShape> other = DecimalShapeOf(second);
  if (!one || !other) return TypeId::kNumeric;
  const int32_t whole = std::max(one->whole(), other->whole());
  const int32_t scale = std::min(std::max(one->scale, other->scale), kMaxDecimalPrecision - whole);
  return NumericType(whole + scale, scale);
}

int32_t WiderModifier(Type first, Type second) {
  return first.modifier < 0 || second.modifier < 0 ? -1 : std::max(first.modifier, second.modifier);
}

std::optional<Type> CommonTime(Type first, Type second) {
  if (first.id == TypeId::kDate && IsAnyTimestamp(second)) return second;
  if (second.id == TypeId::kDate && IsAnyTimestamp(first)) return first;
  if (first.id != second.id && !(IsAnyTimestamp(first) && IsAnyTimestamp(second))) return {};
  return Type(first.id == second.id ? first.id : TypeId::kTimestampTz,
              WiderModifier(first, second));
}

std::optional<Type> CommonNested(Type first, Type second) {
  if (first.id != second.id || PartTypeCount(first) != PartTypeCount(second)) return std::nullopt;
  std::vector<RecordField> parts(PartTypeCount(first));
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Type> part = FlinkCommonType(PartType(first, i), PartType(second, i));
    if (!part) return std::nullopt;
    parts[i] = {first.id == TypeId::kRecord ? RecordFields(first)[i].name : "", *part};
  }
  if (first.id == TypeId::kArray) return ArrayType(parts[0].type);
  if (first.id == TypeId::kMap) return MapType(parts[0].type, parts[1].type);
  return RecordType(std::move(parts));
}

}  // namespace

Type ResolveFlinkType(const ast::TypeName& name, const BindContext& context) {
  const Type type = ResolveWithoutBrackets(name, context);
  return name.is_array ? ArrayType(type) : type;
}

std::optional<Type> FlinkCommonType(Type first, Type second) {
  if (first == second || second.id == TypeId::kUnknown) return first;
  if (first.id == TypeId::kUnknown) return second;
  if (IsNumber(first) && IsNumber(second)) return CommonNumber(first, second);
  if (IsCharacterString(first) && IsCharacterString(second)) {
    const int32_t modifier = WiderModifier(first, second);
    return Type(modifier < 0 ? TypeId::kText : TypeId::kVarchar, modifier);
  }
  if (IsPointInTime(first) && IsPointInTime(second)) return CommonTime(first, second);
  if (IsNested(first.id)) return CommonNested(first, second);
  if (first.id == TypeId::kInterval && second.id == TypeId::kInterval) {
    if (!IsYearMonthInterval(first) || !IsYearMonthInterval(second)) return TypeId::kInterval;
    return YearMonthIntervalType();
  }
  // What Flink has no type for meets a string as a string.
  if (IsForeignToFlink(first) && IsCharacterString(second)) return TypeId::kText;
  if (IsForeignToFlink(second) && IsCharacterString(first)) return TypeId::kText;
  return CommonType(first, second);
}

Type BoundedDecimal(DecimalShape shape) {
  constexpr int32_t kLeastScale = 6;
  if (shape.precision <= kMaxDecimalPrecision) return NumericType(shape.precision, shape.scale);
  return NumericType(kMaxDecimalPrecision, std::max(kMaxDecimalPrecision - shape.whole(),
                                                    std::min(shape.scale, kLeastScale)));
}

}  // namespace freshet
