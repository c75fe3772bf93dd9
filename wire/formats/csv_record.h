// One CSV record as its values, and the columns that a header's names stand for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wire/copy/record_reader.h"
#include "wire/formats/csv_options.h"
#include "wire/formats/decoding.h"

namespace freshet {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
inline constexpr size_t kMaxFieldNameBytes = 63;  // As of any name in SQL.

CopyFormat CsvFormat(const CsvOptions& options);  // It has no columns.

class CsvSplitter {
 public:
  explicit CsvSplitter(const CsvOptions& options);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;

  // Leaves out a byte order mark and a line ending. The values last until the next call. Throws
  // SqlError unless `record` is exactly one.
  std::span<const RecordValue> Split(std::string_view record);

 private:
  CopyFormat format_;
  RecordReader reader_;
  bool is_spaced_;  // As in `a, b`, the header has a space after each delimiter, which is no data.
  std::vector<RecordValue> unspaced_;
};

std::string_view TrimPadding(std::string_view value);

// Distinct names that columns can have. Each is trimmed and cut to the longest name; an empty one
// becomes column_3 and a repeated one total_2.
std::vector<std::string> NamesOfHeader(std::span<const std::string> header);

// For each field, its place in the header. A name matches exactly, or else ignoring case, or else
// by its letters and digits alone, as "Order ID" matches order_id.
std::vector<std::optional<uint32_t>> MatchHeader(std::span<const MessageField> fields,
                                                 std::span<const std::string> header);

}  // namespace freshet
