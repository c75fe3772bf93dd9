// The members of a JSON object in a schema, and the logical types that they declare.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/types/json.h"
#include "wire/avro/avro_schema.h"

namespace freshet {

[[noreturn]] void ThrowBadAvroSchema(std::string_view cause);

// The characters of a JSON string, which may include NUL.
std::string UnquoteAvroString(Json string);

// Points into the object's text.
class AvroAttributes {
 public:
  explicit AvroAttributes(Json object);

  std::optional<Json> Find(std::string_view name) const;

  // These give nothing for a member of another type, too.
  std::optional<std::string> Text(std::string_view name) const;
  std::optional<int32_t> Integer(std::string_view name) const;  // It may be in quotes.

 private:
  std::vector<std::pair<std::string, Json>> members_;
};

// Gives a finished node its meaning. One that is unknown or invalid is ignored, as Avro demands.
void AnnotateAvroNode(const AvroAttributes& attributes, AvroNode& node);

}  // namespace freshet
