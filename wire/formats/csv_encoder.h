// Writes a row as one CSV record, without a line ending, which CsvDecoder reads back exactly.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "sql/types/batch.h"
#include "wire/formats/csv_options.h"
#include "wire/formats/decoding.h"

namespace freshet {

class CopyEncoder;

class CsvEncoder {
 public:
  // The values are written in the order of `fields`, whatever the options' header says.
  CsvEncoder(std::span<const MessageField> fields, const CsvOptions& options);
  ~CsvEncoder();

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  std::unique_ptr<CopyEncoder> encoder_;
  std::unique_ptr<CopyEncoder> quoting_encoder_;  // For text that begins with a byte order mark.
};

}  // namespace freshet
