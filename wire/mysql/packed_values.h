// The forms in which rows of the binlog hold their values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/cell.h"
#include "wire/mysql/binlog_events.h"
#include "wire/mysql/byte_reader.h"

namespace freshet::mysql {

// Without its length.
inline std::string_view TakePacked(const PackedColumn& column, ByteReader& in) {
  return in.Take(column.prefix_bytes == 0 ? column.value_bytes : in.Little(column.prefix_bytes));
}

// Finds the values in the images of a row, before or after its change.
class RowImage {
 public:
  // `present` is a bitmap of the columns that the images have. Both outlive the calls to Read.
  void Reset(std::span<const PackedColumn> columns, std::string_view present);

  void Read(ByteReader& in);

  bool has(size_t column) const { return IsBitSet(present_, column); }
  Cell operator[](size_t column) const { return values_[column]; }

 private:
  std::span<const PackedColumn> columns_;
  std::string_view present_;
  std::vector<uint32_t> present_columns_;
  std::vector<Cell> values_;
};

// Any part of the date may be zero, or past the end of its month.
struct Moment {
  CivilDate date{};
  int64_t micros = 0;  // Since midnight.
};

size_t PackedDecimalBytes(unsigned precision, unsigned scale);  // Throws if there is no such type.
Numeric UnpackDecimal(std::string_view bytes, unsigned precision, unsigned scale, Arena& arena);

Moment UnpackDate(std::string_view bytes);
Moment UnpackDatetime(std::string_view bytes);
Moment UnpackTimestamp(std::string_view bytes);  // In UTC.
int64_t UnpackTime(std::string_view bytes);      // Microseconds, of either sign.

// From the bit fields that a DATETIME and a TIME have for their whole seconds.
Moment MomentOfFields(uint64_t fields, uint64_t micros);
int64_t ClockOfFields(uint64_t fields, uint64_t micros);

// As MySQL prints them.
void AppendDate(const CivilDate& date, std::string& out);
void AppendClock(int64_t micros, unsigned decimals, std::string& out);

}  // namespace freshet::mysql
