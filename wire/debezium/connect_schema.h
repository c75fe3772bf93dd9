// Kafka Connect's description of a value, as its JSON converter writes it before each message.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/json.h"

namespace freshet {

// Each is its length in nanoseconds.
enum class TickUnit : int32_t {
  kSeconds = 1'000'000'000,
  kMillis = 1'000'000,
  kMicros = 1'000,
  kNanos = 1,
};

struct ConnectSchema {
  // What the value means: its semantic type if that is known here, or else its literal one.
  enum class Kind : uint8_t {
    kUnknown,  // The message has no schema.
    kBoolean,
    kInt16,
    kInt32,
    kInt64,
    kFloat32,
    kFloat64,
    kString,
    kBytes,
    kArray,
    kMap,
    kStruct,
    kDecimal,
    kVariableDecimal,
    kDate,
    kTime,
    kTimestamp,
    kZonedTimestamp,
    kInterval,
    kUuid,
    kJson,
  };

  // Throws SqlError if it is malformed.
  static ConnectSchema Parse(Json json);

  // Stands in for the schema of a message that has none.
  static const ConnectSchema& Unknown();

  const ConnectSchema& Field(std::string_view wanted) const;
  const ConnectSchema& Element() const { return kind == Kind::kArray ? parts[0] : Unknown(); }

  Kind kind = Kind::kUnknown;
  std::string name;                  // Of a struct's field.
  std::optional<TickUnit> unit;      // Of a time, timestamp or interval that is a number.
  int32_t scale = 0;                 // Of kDecimal.
  std::vector<ConnectSchema> parts;  // A struct's fields, or an array's element.
};

}  // namespace freshet
