// The types of a file's columns, which are those that the formats of lakes share, and which of them
// holds each SQL type.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sql/types/type.h"
#include "wire/parquet/format.h"

namespace freshet::parquet {

inline constexpr int kMaxDecimalDigits = 38;

enum class Kind : uint8_t {
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kInstant,         // Microseconds since 1970 in UTC.
  kLocalTimestamp,  // The same, in no zone.
  kList,
  kMap,
  kStruct,
};

struct Field {
  bool is_leaf() const { return kind < Kind::kList; }

  std::string name;
  Kind kind = Kind::kString;
  bool is_nullable = true;
  int precision = 0;  // These two are of a decimal.
  int scale = 0;
  std::vector<Field> children;  // A list's "element", a map's "key" and "value", or a struct's.
};

// What has no counterpart, such as an interval or a uuid, is a string of its text.
Field FieldFor(std::string name, Type type);

// Whether values of `type` may be written there, though some may not fit. A struct's fields go by
// their order, and must have the same names but for case.
bool Takes(const Field& field, Type type);

Physical PhysicalOf(const Field& leaf);

}  // namespace freshet::parquet
