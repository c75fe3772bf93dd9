// Turns messages that each hold a JSON object into the rows of a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/batch.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

struct JsonField {
  std::string name;
  Type type;
  bool not_null = false;
};

// What is wrong with a message.
struct DecodeFault {
  std::string message;

  // The columns whose values do not fit. The row was added, with NULL in them. If there are none,
  // the message is broken and no row was added.
  std::vector<uint32_t> misfit_columns;
};

// Which messages are broken, and which field a column gets, never depend on the columns wanted.
class JsonDecoder {
 public:
  // A batch's columns are `fields[wanted[0]]`, `fields[wanted[1]]` and so on, without repeats.
  JsonDecoder(std::span<const JsonField> fields, std::span<const uint32_t> wanted,
              std::optional<TimestampUnit> unit);
  ~JsonDecoder();

  // Null when all is well. A fault lasts until the next call.
  const DecodeFault* Add(std::string_view message);

  // About the memory of the rows that were added.
  size_t bytes() const;

  // Leaves the decoder empty.
  Batch Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Valid text of a bounded length, to show any bytes in a message.
std::string Excerpt(std::string_view bytes, size_t limit_bytes);

}  // namespace freshet
