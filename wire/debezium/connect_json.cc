#include "wire/debezium/connect_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// Enough for the shards of a table that share a topic while they are altered one by one.
constexpr size_t kKnownSchemas = 8;

}  // namespace

bool ConnectJson::Read(std::string_view message) {
  if (message.empty() || message == "null") return false;
  if (ReadByOpening(message)) return true;
  schema_ = nullptr;
  ParseObject(message);
  if (!IsWrapped()) return true;

  const JsonValue schema = Member("schema");
  const JsonValue payload = Member("payload");
  if (payload.kind == JsonValue::Kind::kNull) return false;
  if (schema.kind != JsonValue::Kind::kNull) {
    KnownSchema& known = Learn(schema.text);
    schema_ = known.schema;
    if (schema.text.data() < payload.text.data())
      known.opening.assign(message.data(), payload.text.data());
  }
  ParseObject(payload.text);
  return true;
}

JsonValue ConnectJson::Member(std::string_view name) const {
  for (const JsonMember& member : members()) {
    if (member.name.unquoted() == name) return member.value;
  }
  return {};
}

bool ConnectJson::ReadByOpening(std::string_view message) {
  if (!message.ends_with('}') || message.size() > kMaxJsonBytes) return false;
  message.remove_suffix(1);
  for (const KnownSchema& known : known_) {
    if (known.opening.empty() || !message.starts_with(known.opening)) continue;
    if (parser_.Parse(message.substr(known.opening.size()))) return false;
    if (schema_ != known.schema) schema_ = known.schema;
    return true;
  }
  return false;
}

// A bare key may have columns with these names, but hardly objects in them.
bool ConnectJson::IsWrapped() const {
  bool has_payload = false;
  for (const JsonMember& member : members()) {
    const std::string_view name = member.name.unquoted();
    const std::string_view value = member.value.text;
    if ((name != "schema" && name != "payload") || (value != "null" && value[0] != '{'))
      return false;
    has_payload = has_payload || name == "payload";
  }
  return has_payload;
}

ConnectJson::KnownSchema& ConnectJson::Learn(std::string_view text) {
  const auto found = std::ranges::find(known_, text, &KnownSchema::text);
  if (found != known_.end()) return *found;
  if (text.size() > kMaxConnectSchemaBytes) {
    throw SqlError(
        SqlState::kProgramLimitExceeded,
        fmt::format("the message's schema is larger than {} MB", kMaxConnectSchemaBytes >> 20));
  }
  auto schema = std::make_shared<const ConnectSchema>(ConnectSchema::Parse({text}));
  if (known_.size() == kKnownSchemas) known_.pop_back();
  return *known_.insert(known_.begin(), {.text = std::string(text), .schema = std::move(schema)});
}

void ConnectJson::ParseObject(std::string_view text) {
  if (std::optional<std::string> problem = parser_.Parse(text))
    throw SqlError(SqlState::kDataException, std::move(*problem));
}

}  // namespace freshet
