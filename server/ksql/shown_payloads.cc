#include "server/ksql/shown_payloads.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "sql/types/utf8.h"
#include "wire/avro/avro_text.h"
#include "wire/postgres/field_reader.h"
#include "wire/protobuf/jsonb_reader.h"
#include "wire/protobuf/protobuf_frame.h"

namespace freshet {
namespace {

// Many a BIGINT looks like a frame, and the registry is not to be asked about each.
constexpr size_t kMaxAskedSchemas = 200;

bool IsPlainText(std::string_view bytes) {
  const auto is_control = [](uint8_t byte) { return byte < ' ' && (byte < '\t' || byte > '\r'); };
  return IsValidText(bytes) && std::ranges::none_of(bytes, is_control);
}

std::string WithByteEscapes(std::string_view bytes) {
  std::string shown;
  for (const char byte : MakePrintable(bytes)) {
    const auto code = static_cast<uint8_t>(byte);
    shown += code < ' ' ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return shown;
}

std::optional<std::string> AvroAsText(const AvroSchema& schema, std::string_view message) {
  AvroInput input(message);
  const AvroValue value = input.Read(schema.root());
  if (input.remaining() > 0) return std::nullopt;
  std::string text;
  AppendAvroJson(value, text);
  return text;
}

std::optional<std::string> ProtobufAsText(const ProtobufSchema& schema, std::string_view message) {
  std::vector<int32_t> indexes;
  TakeMessageIndexes(message, indexes);
  const ProtoField whole{.kind = ProtoKind::kMessage, .message = schema.MessageAt(indexes)};
  if (whole.message == nullptr) return std::nullopt;
  Arena arena;
  std::string text;
  AppendJsonb(ProtoJsonbReader().ReadOne(whole, {message.data(), message.size()}, arena), text);
  return text;
}

}  // namespace

ShownPayloads::ShownPayloads(const std::string& registry_url, const CancelToken& cancel)
    : cancel_(cancel) {
  if (!registry_url.empty()) registry_.emplace(RegistryOptions{.urls = registry_url});
}

std::string ShownPayloads::Show(std::string_view bytes) {
  if (IsPlainText(bytes)) return std::string(bytes);
  if (std::optional<std::string> decoded = TryDecode(bytes)) return std::move(*decoded);
  if (bytes.size() == sizeof(int32_t)) return std::to_string(pg::FieldReader(bytes).Int32());
  if (bytes.size() == sizeof(int64_t)) return std::to_string(pg::FieldReader(bytes).Int64());
  return WithByteEscapes(bytes);
}

std::optional<std::string> ShownPayloads::TryDecode(std::string_view message) {
  const int32_t id = TakeSchemaId(message).value_or(0);
  if (id <= 0 || !registry_ || (schemas_.size() == kMaxAskedSchemas && !schemas_.contains(id)))
    return std::nullopt;
  const Schema& schema = SchemaOf(id);
  try {
    if (const auto* avro = std::get_if<AvroSchema>(&schema)) return AvroAsText(*avro, message);
    if (const auto* proto = std::get_if<ProtobufSchema>(&schema))
      return ProtobufAsText(*proto, message);
  } catch (const SqlError&) {
    return std::nullopt;  // It only looked like a frame.
  }
  if (std::holds_alternative<JsonSchema>(schema) && IsPlainText(message))
    return std::string(message);
  return std::nullopt;
}

// Throws if the registry does not answer, or has a schema that is not valid.
const ShownPayloads::Schema& ShownPayloads::SchemaOf(int32_t id) {
  const auto [entry, is_new] = schemas_.try_emplace(id);
  Schema& schema = entry->second;
  const std::optional<RegisteredSchema> found =
      is_new ? registry_->ById(id, cancel_) : std::nullopt;
  if (!found) return schema;
  switch (found->kind) {
    case SchemaKind::kAvro:
      return schema = AvroSchema(*found);
    case SchemaKind::kProtobuf:
      return schema = ProtobufSchema(found->text, found->references);
    case SchemaKind::kJson:
      break;
  }
  return schema = JsonSchema();
}

}  // namespace freshet
