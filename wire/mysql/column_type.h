// MySQL's column types, and the SQL types that can hold their values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/types/type.h"

namespace freshet::mysql {

// The numbers are stored: add, never renumber.
enum class TypeKind : uint8_t {
  kUnknown = 0,
  kInteger = 1,  // `size` counts bytes.
  kBit = 2,      // `size` counts bits.
  kYear = 3,
  kFloat = 4,    // `size` counts bytes.
  kDecimal = 5,  // `size` is the precision.
  kDate = 6,
  kDatetime = 7,
  kTimestamp = 8,
  kTime = 9,
  kChar = 10,  // `size` counts characters. The character set "binary" makes these three bytes.
  kVarchar = 11,
  kText = 12,
  kEnum = 13,
  kSet = 14,
  kJson = 15,  // MySQL's. MariaDB's is a kText.
  kGeometry = 16,
  kUuid = 17,
  kInet = 18,  // `size` counts bytes.
};

struct ColumnType {
  bool is_string() const { return kind >= TypeKind::kChar && kind <= TypeKind::kText; }
  bool has_labels() const { return kind == TypeKind::kEnum || kind == TypeKind::kSet; }
  bool is_binary() const { return charset == "binary"; }

  // Whether it can hold a zero date, which SQL cannot.
  bool has_date() const { return kind >= TypeKind::kDate && kind <= TypeKind::kTimestamp; }

  bool operator==(const ColumnType&) const = default;

  TypeKind kind = TypeKind::kUnknown;
  uint32_t size = 0;
  uint32_t scale = 0;  // Of a decimal, of seconds, or of a FLOAT(m, d) plus one.
  bool is_unsigned = false;
  bool holds_json = false;  // Of a kText that is checked to.
  std::string charset;      // Of strings and labels.
  std::vector<std::string> labels;
};

// Why its values cannot be read, as the end of a sentence; nothing if they can.
std::optional<std::string> WhyUnreadable(const ColumnType& type);

// These need a readable type.
Type NaturalType(const ColumnType& type);
bool FitsIn(const ColumnType& type, Type target);

// Whether ALTER TABLE from one to the other leaves every value as it is.
bool KeepsValues(const ColumnType& from, const ColumnType& to);

}  // namespace freshet::mysql
