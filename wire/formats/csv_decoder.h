// Turns messages that each hold one CSV record, with or without a line ending, into rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "sql/types/batch.h"
#include "wire/formats/csv_options.h"
#include "wire/formats/decoding.h"

namespace freshet {

// Its members are as decoding.h describes them. A field that the header does not name is NULL.
class CsvDecoder {
 public:
  CsvDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
             const CsvOptions& options);
  ~CsvDecoder();

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const;
  Batch Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
