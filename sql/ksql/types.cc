// What types.h declares, and ResolveKsqlType and KsqlTypeName of bind_expr.h.

#include "sql/ksql/types.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/catalog/ksql_types.h"
#include "sql/ksql/bind_expr.h"
#include "sql/parser/errors.h"
#include "sql/types/nested.h"

namespace freshet {
namespace {

constexpr int32_t kMaxKsqlPrecision = 1000;

// A type can use another many times over, and is spelled out wherever it is stored.
constexpr size_t kMaxTypeParts = 10'000;

// The first name of each is the one that is shown.
constexpr std::pair<std::string_view, TypeId> kSimpleKsqlTypes[] = {
    {"BOOLEAN", TypeId::kBool}, {"INTEGER", TypeId::kInt32},  {"INT", TypeId::kInt32},
    {"BIGINT", TypeId::kInt64}, {"DOUBLE", TypeId::kFloat64}, {"DECIMAL", TypeId::kNumeric},
    {"STRING", TypeId::kText},  {"VARCHAR", TypeId::kText},   {"BYTES", TypeId::kBytea},
    {"DATE", TypeId::kDate},    {"TIME", TypeId::kTime},      {"TIMESTAMP", TypeId::kTimestamp}};

void CountTypeParts(Type type, size_t& count) {
  if (++count > kMaxTypeParts) throw TooComplex(kMaxTypeParts, "parts of a type");
  if (!IsNested(type.id)) return;
  for (size_t i = 0; i < PartTypeCount(type); ++i) CountTypeParts(PartType(type, i), count);
}

Type CheckTypeSize(Type type) {
  size_t count = 0;
  CountTypeParts(type, count);
  return type;
}

Type DeclaredDecimal(const ast::TypeName& name) {
  const int32_t precision = name.modifiers[0];
  const int32_t scale = name.modifiers[1];
  if (precision >= 1 && precision <= kMaxKsqlPrecision && scale <= precision)
    return NumericType(precision, scale);
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("type DECIMAL({}, {}) is not valid", precision, scale))
      .WithDetail(fmt::format("The precision runs from 1 to {}, and the scale from 0 to that.",
                              kMaxKsqlPrecision))
      .At(name.name.position);
}

Type CreatedType(const ast::QualifiedName& name, const Catalog& catalog) {
  if (const RelationPtr found = FindKsqlType(name.name, catalog)) return found->type;
  throw SqlError(SqlState::kUndefinedObject, fmt::format("type \"{}\" does not exist", name.name))
      .At(name.position);
}

std::string StructTypeName(Type type) {
  std::string fields;
  for (const RecordField& field : RecordFields(type)) {
    fields += fmt::format("{}`{}` {}", fields.empty() ? "" : ", ",
                          absl::StrReplaceAll(field.name, {{"`", "``"}}), KsqlTypeName(field.type));
  }
  return fmt::format("STRUCT<{}>", fields);
}

}  // namespace

namespace ksql {

int NumberRank(Type type) {
  constexpr TypeId kNumbers[] = {TypeId::kInt32, TypeId::kInt64, TypeId::kNumeric,
                                 TypeId::kFloat64};
  const auto* found = std::ranges::find(kNumbers, type.id);
  return found == std::end(kNumbers) ? 0 : static_cast<int>(found - kNumbers) + 1;
}

bool IsTimeType(Type type) {
  return type.id == TypeId::kDate || type.id == TypeId::kTime || type.id == TypeId::kTimestamp;
}

std::optional<DecimalShape> ShapeOf(Type type) {
  if (type.id != TypeId::kNumeric) return DecimalShapeOf(type);
  if (type.modifier < 0) return std::nullopt;
  const DecimalShape shape{NumericPrecision(type.modifier), NumericScale(type.modifier)};
  return shape.scale >= 0 && shape.whole() >= 0 ? std::optional(shape) : std::nullopt;
}

Type DecimalOf(int32_t whole_digits, int32_t scale) {
  if (whole_digits + scale > kMaxKsqlPrecision) return TypeId::kNumeric;
  return NumericType(std::max(whole_digits + scale, 1), scale);
}

Type DecimalOf(const Numeric& value) {
  const auto digits = static_cast<int32_t>(CoefficientDigits(value).view().size());
  return DecimalOf(std::max(digits - value.scale, 1), value.scale);
}

Type StructOf(std::vector<RecordField> fields) {
  std::set<std::string_view> names;
  for (const RecordField& field : fields) {
    if (names.insert(field.name).second) continue;
    throw SqlError(SqlState::kDuplicateColumn,
                   fmt::format("field \"{}\" is named twice in a struct", field.name));
  }
  return CheckTypeSize(RecordType(std::move(fields)));
}

}  // namespace ksql

Type ResolveKsqlType(const ast::TypeName& name, const Catalog& catalog) {
  std::vector<Type> members;
  members.reserve(name.members.size());
  for (const ast::TypeName& member : name.members)
    members.push_back(ResolveKsqlType(member, catalog));

  if (name.kind == ast::TypeName::Kind::kMap) return CheckTypeSize(MapType(members[0], members[1]));
  if (name.kind == ast::TypeName::Kind::kStruct) {
    std::vector<RecordField> fields;
    fields.reserve(members.size());
    for (size_t i = 0; i < members.size(); ++i)
      fields.push_back({name.field_names[i].text, members[i]});
    return ksql::StructOf(std::move(fields));
  }
  if (!members.empty()) return ArrayType(members[0]);
  if (!name.modifiers.empty()) return DeclaredDecimal(name);
  for (const auto& [spelling, id] : kSimpleKsqlTypes) {
    if (spelling == name.name.name) return id;
  }
  return CreatedType(name.name, catalog);
}

std::string KsqlTypeName(Type type) {
  if (type.id == TypeId::kUnknown) return "NULL";
  if (type.id == TypeId::kRecord) return StructTypeName(type);
  if (type.id == TypeId::kArray) return fmt::format("ARRAY<{}>", KsqlTypeName(ElementType(type)));
  if (type.id == TypeId::kMap)
    return fmt::format("MAP<{}, {}>", KsqlTypeName(MapKeyType(type)),
                       KsqlTypeName(MapValueType(type)));
  if (type.id == TypeId::kNumeric && type.modifier >= 0)
    return fmt::format("DECIMAL({}, {})", NumericPrecision(type.modifier),
                       NumericScale(type.modifier));
  for (const auto& [spelling, id] : kSimpleKsqlTypes) {
    if (id == type.id) return std::string(spelling);
  }
  return TypeName(type);
}

}  // namespace freshet
