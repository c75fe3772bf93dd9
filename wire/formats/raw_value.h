// A whole message as one value in its own bytes, as Flink's raw format has it: text in UTF-8, bytes
// as they are, and a number or a boolean as it is in memory.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/batch.h"
#include "wire/formats/decoding.h"

namespace freshet {

// Both constructors throw SqlError unless there is exactly one field, of such a type.

// Its members are as decoding.h describes them.
class RawDecoder {
 public:
  RawDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
             std::endian order);

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const { return bytes_; }
  Batch Finish();

 private:
  void Append(std::string_view message);

  MessageField field_;
  std::endian order_;
  bool is_wanted_;
  ColumnBuilder column_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  DecodeFault fault_;
};

class RawEncoder {
 public:
  RawEncoder(std::span<const MessageField> fields, std::endian order);

  // The value is not NULL, which is the lack of a payload.
  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  size_t width_;
  std::endian order_;
  std::string cell_;
};

}  // namespace freshet
