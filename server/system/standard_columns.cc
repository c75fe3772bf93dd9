#include "server/system/standard_columns.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "server/system/listers.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

constexpr int32_t kBytesPerCharacter = 4;
constexpr int32_t kUnlimitedOctets = 1 << 30;
constexpr int32_t kDefaultTimePrecision = 6;

void SetPrefixed(SystemRows& rows, std::string_view prefix, std::string_view suffix,
                 std::string_view value) {
  std::array<char, 64> name;  // This runs for every column of every table.
  const char* end = std::ranges::copy(suffix, std::ranges::copy(prefix, name.data()).out).out;
  rows.Set(std::string_view(name.data(), end), value);
}

void SetBinaryPrecision(SystemRows& rows, int bits) {
  rows.Set("numeric_precision", bits).Set("numeric_precision_radix", 2);
}

void SetInterval(SystemRows& rows, Type type) {
  constexpr int32_t kNoPrecision = 0xffff;
  const int32_t precision = type.modifier & kNoPrecision;
  rows.Set("datetime_precision", precision == kNoPrecision ? kDefaultTimePrecision : precision);
  std::string name = TypeName(type);
  const size_t space = name.find(' ');
  if (space == std::string::npos) return;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  rows.Set("interval_type", std::string_view(name).substr(space + 1));
}

void SetSizes(SystemRows& rows, Type type) {
  const bool has_modifier = type.modifier >= 0;
  switch (type.id) {
    case TypeId::kText:
    case TypeId::kVarchar:
    case TypeId::kChar:
      if (has_modifier) {
        rows.Set("character_maximum_length", VarcharLength(type.modifier))
            .Set("character_octet_length", VarcharLength(type.modifier) * kBytesPerCharacter);
      } else {
        rows.Set("character_octet_length", kUnlimitedOctets);
      }
      break;
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      SetBinaryPrecision(rows, TypeLength(type.id) * 8);
      rows.Set("numeric_scale", 0);
      break;
    case TypeId::kFloat32:
      SetBinaryPrecision(rows, std::numeric_limits<float>::digits);
      break;
    case TypeId::kFloat64:
      SetBinaryPrecision(rows, std::numeric_limits<double>::digits);
      break;
    case TypeId::kNumeric:
      if (has_modifier) rows.Set("numeric_precision", NumericPrecision(type.modifier));
      rows.Set("numeric_precision_radix", 10);
      if (has_modifier) rows.Set("numeric_scale", NumericScale(type.modifier));
      break;
    case TypeId::kDate:
      rows.Set("datetime_precision", 0);
      break;
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      rows.Set("datetime_precision", has_modifier ? type.modifier : kDefaultTimePrecision);
      break;
    case TypeId::kInterval:
      SetInterval(rows, type);
      break;
    default:
      break;
  }
}

}  // namespace

void SetFullName(SystemRows& rows, std::string_view prefix, std::string_view schema,
                 std::string_view name, const Listing& listing) {
  SetPrefixed(rows, prefix, "_catalog", listing.database_name());
  SetPrefixed(rows, prefix, "_schema", schema);
  SetPrefixed(rows, prefix, "_name", name);
}

void SetDataType(SystemRows& rows, Type type, std::string_view name_prefix,
                 const Listing& listing) {
  if (const BuiltinType* builtin = FindBuiltinType(TypeOid(type))) {
    rows.Set("data_type", builtin->category == 'A' ? std::string_view("ARRAY") : builtin->sql_name);
    SetSizes(rows, type);
    SetFullName(rows, name_prefix, "pg_catalog", builtin->name, listing);
    return;
  }
  const bool is_array = type.id == TypeId::kArray;
  rows.Set("data_type", is_array ? "ARRAY" : "USER-DEFINED");
  const RelationId id{TypeOid(is_array ? ElementType(type) : type)};
  if (const RelationPtr declared = listing.catalog().Find(id)) {
    const std::string name = is_array ? '_' + declared->name : declared->name;
    SetFullName(rows, name_prefix, declared->schema, name, listing);
  }
}

bool IsListedFor(const Listing& listing, const Relation& object) {
  const Viewpoint& viewpoint = listing.catalog().viewpoint();
  const std::string& schema = object.kind == RelationKind::kSchema ? object.name : object.schema;
  if (object.temporary && schema != viewpoint.temporary_schema) return false;
  return MaySee(listing.catalog(), viewpoint.role, object);
}

std::vector<ListedClass> ListedTables(const Listing& listing) {
  std::vector<ListedClass> tables;
  for (const ListedClass& listed : listing.Classes()) {
    if (listed.kind != 'S' && listed.kind != 'c' && IsListedFor(listing, listed.relation))
      tables.push_back(listed);
  }
  return tables;
}

}  // namespace freshet
