#include "server/messages/json_schema.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>

#include "sql/types/jsonb.h"
#include "sql/types/sql_error.h"
#include "wire/formats/json_parser.h"

namespace freshet {
namespace {

std::string_view StringKeyword(Jsonb schema, std::string_view keyword) {
  const std::optional<Jsonb> value = schema.Find(keyword);
  return value && value->kind() == JsonKind::kString ? value->string() : "";
}

TypeId TypeNamedInSchema(std::string_view name, Jsonb schema) {
  if (name == "null") return TypeId::kUnknown;
  if (name == "boolean") return TypeId::kBool;
  if (name == "integer") return TypeId::kInt64;
  if (name == "number") return TypeId::kNumeric;
  if (name != "string") return TypeId::kJsonb;
  const std::string_view format = StringKeyword(schema, "format");
  if (format == "date-time") return TypeId::kTimestampTz;
  if (format == "date") return TypeId::kDate;
  return format == "uuid" ? TypeId::kUuid : TypeId::kText;
}

// kUnknown stands for null.
void CollectSchemaTypes(Jsonb schema, std::set<TypeId>& types) {
  std::optional<Jsonb> choices;
  for (const std::string_view keyword : {"type", "oneOf", "anyOf"}) {
    if (!choices) choices = schema.Find(keyword);
  }
  if (!choices || choices->kind() != JsonKind::kArray) {
    types.insert(TypeNamedInSchema(StringKeyword(schema, "type"), schema));
    return;
  }
  for (size_t index = 0; index < choices->size(); ++index) {
    const Jsonb choice = choices->element(index);
    if (choice.kind() == JsonKind::kString) {
      types.insert(TypeNamedInSchema(choice.string(), schema));
    } else {
      CollectSchemaTypes(choice, types);
    }
  }
}

TypeId TypeOfProperty(std::string_view schema) {
  Arena arena;
  std::set<TypeId> types;
  CollectSchemaTypes(ParseJsonb(schema, arena), types);
  types.erase(TypeId::kUnknown);
  return types.size() == 1 ? *types.begin() : TypeId::kJsonb;
}

}  // namespace

std::vector<MessageField> InferJsonSchemaFields(std::string_view schema) {
  JsonParser parser;
  if (const std::optional<std::string> problem = parser.Parse(schema))
    throw SqlError(SqlState::kInvalidParameterValue, "invalid JSON Schema: " + *problem);
  const std::span<const JsonMember> keywords = parser.members();
  const auto properties = std::ranges::find_if(
      keywords, [](const JsonMember& member) { return member.name.unquoted() == "properties"; });
  if (properties == keywords.end() || parser.Parse(properties->value.text)) return {};

  std::vector<MessageField> fields;
  fields.reserve(parser.members().size());
  for (const JsonMember& property : parser.members()) {
    Arena arena;
    fields.push_back({std::string(ParseJsonb(property.name.text, arena).string()),
                      TypeOfProperty(property.value.text)});
  }
  return fields;
}

}  // namespace freshet
