// CSV as Flink reads and writes it, one record a message. It differs from csv_decoder.h's in what
// is NULL, in when it quotes, in its escapes, and in holding arrays and records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/batch.h"
#include "sql/types/cell.h"
#include "wire/formats/csv_options.h"
#include "wire/formats/decoding.h"

namespace freshet {

// Both constructors throw SqlError for a map, and for an array or a record within another.

// Its members are as decoding.h describes them. A comment is not to be added.
class JavaCsvDecoder {
 public:
  JavaCsvDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                 JavaCsvOptions options);

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const { return bytes_; }
  Batch Finish();

 private:
  struct Target {
    MessageField field;
    uint32_t place;  // Among a record's values.
    ColumnBuilder column;
    std::vector<ColumnBuilder> parts;  // One for each of its type's PartTypeCount.
  };

  void Split(std::string_view record);
  void TakeValue(std::string_view& rest);
  void Append(uint32_t index);
  bool AppendScalar(std::string_view text, ColumnBuilder& out) const;
  bool AppendParts(uint32_t index, std::string_view text);

  JavaCsvOptions options_;
  size_t width_;
  std::vector<Target> targets_;
  size_t rows_ = 0;
  size_t row_bytes_ = sizeof(int64_t);  // With its weight, and without its strings.
  size_t bytes_ = 0;
  DecodeFault fault_;

  // Of the record at hand.
  std::string unescaped_;
  std::vector<size_t> ends_;  // Of each value, in `unescaped_`.
  std::vector<uint32_t> unforgiven_;
  CellListBuilder cells_;
};

class JavaCsvEncoder {
 public:
  JavaCsvEncoder(std::span<const MessageField> fields, JavaCsvOptions options);

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  bool Spell(Type type, Cell value);
  bool NeedsQuotes(std::string_view text) const;
  void WriteText(std::string_view text, std::string& out) const;

  JavaCsvOptions options_;

  // Kept only to reuse their memory.
  std::string cell_;
  std::string text_;
};

}  // namespace freshet
