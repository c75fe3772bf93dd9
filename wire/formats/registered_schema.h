// Schemas as a Confluent-compatible registry holds them, and the frame that names one in a message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace freshet {

enum class SchemaKind : uint8_t { kAvro, kProtobuf, kJson };

struct ReferencedSchema {
  std::string name;  // An Avro type's full name, or the path that a .proto file imports.
  std::string text;
};

struct RegisteredSchema {
  int32_t id = 0;
  SchemaKind kind = SchemaKind::kAvro;
  std::string text;
  std::vector<ReferencedSchema> references;  // Indirect ones too, each after those that it needs.
};

// Nothing if the registry says that it has no such schema. Throws SqlError if it does not answer,
// which a decoder lets pass, having added nothing, so that the message can be tried again.
using SchemaLookup = std::function<std::optional<RegisteredSchema>(int32_t id)>;

// A zero, and the schema's id in big-endian order.
inline constexpr size_t kSchemaFrameBytes = 5;

// Takes the frame off the front of `message`, if it has one.
inline std::optional<int32_t> TakeSchemaId(std::string_view& message) {
  if (message.size() < kSchemaFrameBytes || message[0] != '\0') return std::nullopt;
  uint32_t id = 0;
  for (const char byte : message.substr(1, kSchemaFrameBytes - 1))
    id = id << 8 | static_cast<uint8_t>(byte);
  message.remove_prefix(kSchemaFrameBytes);
  return static_cast<int32_t>(id);
}

inline void AppendSchemaId(int32_t id, std::string& out) {
  out += '\0';
  for (int shift = 24; shift >= 0; shift -= 8) out += static_cast<char>(id >> shift);
}

}  // namespace freshet
