// Writes the simple parts of Avro's binary encoding, and the defaults of fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/runtime/varint.h"
#include "wire/avro/avro_schema.h"

namespace freshet {

inline void AppendAvroLong(int64_t value, std::string& out) { AppendVarint(ZigZag(value), out); }

inline void AppendAvroBytes(std::string_view bytes, std::string& out) {
  AppendAvroLong(std::ssize(bytes), out);
  out += bytes;
}

// Of a float or a double, or the counts of a duration.
template <typename Number>
void AppendAvroLittleEndian(Number value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Nothing if the field has no default. Throws SqlError if that is not a value of its type.
std::optional<std::string> EncodeAvroDefault(const AvroField& field);

}  // namespace freshet
