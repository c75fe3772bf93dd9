// The encodings in which a whole message is one value: TEXT, which is its text as SQL writes it,
// and BYTES, which is a bytea as it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/types/batch.h"
#include "wire/formats/decoding.h"
#include "wire/formats/text_column.h"

namespace freshet {

// The decoders' members are as decoding.h describes them. Every constructor here throws SqlError
// unless there is exactly one field, which for BYTES is a bytea.

class TextDecoder {
 public:
  TextDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
              std::optional<TimestampUnit> unit = std::nullopt);

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const;
  Batch Finish();

 private:
  MessageField field_;
  bool is_wanted_;
  TextColumn column_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  DecodeFault fault_;
};

class BytesDecoder {
 public:
  BytesDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted);

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const;
  Batch Finish();

 private:
  bool is_wanted_;
  ColumnBuilder column_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
};

// Neither encoding can write NULL, for which Encode throws SqlError: send no payload instead.

class TextEncoder {
 public:
  explicit TextEncoder(std::span<const MessageField> fields);

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  std::string name_;
};

class BytesEncoder {
 public:
  explicit BytesEncoder(std::span<const MessageField> fields);

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  std::string name_;
};

}  // namespace freshet
