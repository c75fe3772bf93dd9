// The functions of information_schema, which clients call to read type modifiers and index keys.
// Only these have names that start with "_pg_".

#include <algorithm>
#include <optional>

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

using enum TypeId;
using Cells = Scratch<CellListBuilder>;
using Measure = std::optional<int32_t>;

constexpr int32_t kLongestCharacter = 4;  // In UTF-8.

bool IsOneOf(Oid type, std::initializer_list<TypeId> ids) {
  return std::ranges::any_of(ids, [type](TypeId id) { return TypeOid(id) == type.value(); });
}

Type ExpandedType(std::span<const Type> args) {
  return ArrayType(RecordType({{"x", WithoutModifier(ElementType(args[0]))}, {"n", kInt32}}));
}

// Each element with its place, which counts from 1 whatever the lower bound.
SetOf<Record> Expand(Array array, Arena& arena, Cells& rows, Cells& fields) {
  const int32_t count = array.rank() == 0 ? 0 : array.dimension(0).length;
  for (int32_t i = 0; i < count; ++i) {
    fields.Add(array.rank() == 1 ? array.elements()[static_cast<size_t>(i)] : std::nullopt);
    fields.AddValue<int32_t>(i + 1);
    rows.Add(fields.Finish(arena));
  }
  return MakeArray(rows, arena);
}

Measure CharacterLength(Oid type, int32_t modifier) {
  if (modifier < 0 || !IsOneOf(type, {kChar, kVarchar})) return std::nullopt;
  return VarcharLength(modifier);
}

Measure OctetLength(Oid type, int32_t modifier) {
  constexpr int32_t kUnlimited = 1 << 30;
  if (modifier < 0 && IsOneOf(type, {kText, kChar, kVarchar})) return kUnlimited;
  const Measure characters = CharacterLength(type, modifier);
  if (!characters) return std::nullopt;
  return std::min(*characters, kUnlimited / kLongestCharacter) * kLongestCharacter;
}

Measure Precision(Oid type, int32_t modifier) {
  if (IsOneOf(type, {kInt16})) return 16;
  if (IsOneOf(type, {kInt32})) return 32;
  if (IsOneOf(type, {kInt64})) return 64;
  if (IsOneOf(type, {kFloat32})) return 24;
  if (IsOneOf(type, {kFloat64})) return 53;
  if (modifier >= 0 && IsOneOf(type, {kNumeric})) return NumericPrecision(modifier);
  return std::nullopt;
}

Measure Radix(Oid type, int32_t /*modifier*/) {
  if (IsOneOf(type, {kInt16, kInt32, kInt64, kFloat32, kFloat64})) return 2;
  if (IsOneOf(type, {kNumeric})) return 10;
  return std::nullopt;
}

Measure Scale(Oid type, int32_t modifier) {
  if (IsOneOf(type, {kInt16, kInt32, kInt64})) return 0;
  if (modifier >= 0 && IsOneOf(type, {kNumeric})) return NumericScale(modifier);
  return std::nullopt;
}

Measure TimePrecision(Oid type, int32_t modifier) {
  if (IsOneOf(type, {kDate})) return 0;
  if (!IsOneOf(type, {kTime, kTimestamp, kTimestampTz, kInterval})) return std::nullopt;
  const int32_t precision = modifier & 0xFFFF;  // An interval's fields are in the upper half.
  return precision == 0xFFFF ? kMaxTimePrecision : precision;
}

template <typename T>
std::optional<T> FieldOf(AnyValue row, std::string_view name, TypeId id) {
  std::span<const RecordField> fields;
  if (row.type().id == kRecord) fields = RecordFields(row.type());
  const auto found = std::ranges::find(fields, RecordField{std::string(name), id});
  if (found == fields.end())
    throw SqlError(SqlState::kDatatypeMismatch, "the first argument must be a row of pg_attribute");
  const Cell cell = row.Get<Record>().field(static_cast<size_t>(found - fields.begin()));
  if (!cell) return std::nullopt;
  return FromCell<T>(*cell);
}

// These look through a domain, and no column has one.
std::optional<Oid> TrueType(AnyValue attribute, AnyValue /*type*/) {
  return FieldOf<Oid>(attribute, "atttypid", kOid);
}

Measure TrueModifier(AnyValue attribute, AnyValue /*type*/) {
  return FieldOf<int32_t>(attribute, "atttypmod", kInt32);
}

}  // namespace

void RegisterInformationSchemaFunctions(FunctionRegistry& registry) {
  registry.Add<Expand>("_pg_expandarray").ResultOf(ExpandedType);
  registry.Add<CharacterLength>("_pg_char_max_length");
  registry.Add<OctetLength>("_pg_char_octet_length");
  registry.Add<Precision>("_pg_numeric_precision");
  registry.Add<Radix>("_pg_numeric_precision_radix");
  registry.Add<Scale>("_pg_numeric_scale");
  registry.Add<TimePrecision>("_pg_datetime_precision");
  registry.AddAs<TrueType>("_pg_truetypid", {kAny, kAny}, kOid);
  registry.AddAs<TrueModifier>("_pg_truetypmod", {kAny, kAny}, kInt32);
}

}  // namespace freshet
