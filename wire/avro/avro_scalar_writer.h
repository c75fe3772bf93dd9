// Writes the values of one SQL type that has no parts as those of one Avro type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/type.h"
#include "wire/avro/avro_schema.h"

namespace freshet {

// How well an Avro type holds an SQL type's values, by which a union's branch is chosen.
enum class AvroFit : uint8_t { kNone, kAsText, kSome, kAll };

AvroFit AvroScalarFit(Type type, const AvroNode& node);

[[noreturn]] void ThrowAvroCannotHold(std::string cause);

class AvroScalarWriter {
 public:
  // The type must fit the node. Throws SqlError if the value does not.
  void Append(Type type, std::string_view cell, const AvroNode& node, std::string& out);

  // Lasts until the next call.
  std::string_view TextOf(Type type, std::string_view cell);

 private:
  void AppendString(Type type, std::string_view cell, const AvroNode& node, std::string& out);
  void AppendDecimal(Numeric value, const AvroNode& node, std::string& out);

  std::string scratch_;
};

}  // namespace freshet
