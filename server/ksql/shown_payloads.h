// Makes text of a record's key or value whose format nobody has declared.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "wire/avro/avro_schema.h"
#include "wire/protobuf/protobuf_schema.h"
#include "wire/registry/schema_registry.h"

namespace freshet {

class ShownPayloads {
 public:
  // `registry_url` may be empty. `cancel` outlives this.
  ShownPayloads(const std::string& registry_url, const CancelToken& cancel);

  // The first that fits: text as it is, what a registered schema wrote as JSON, an INT or a BIGINT
  // of the format KAFKA as a number, and else the bytes with escapes.
  std::string Show(std::string_view bytes);

 private:
  struct NoSchema {};
  struct JsonSchema {};
  using Schema = std::variant<NoSchema, JsonSchema, AvroSchema, ProtobufSchema>;

  std::optional<std::string> TryDecode(std::string_view message);
  const Schema& SchemaOf(int32_t id);

  std::optional<SchemaRegistry> registry_;
  const CancelToken& cancel_;
  std::map<int32_t, Schema> schemas_;
};

}  // namespace freshet
