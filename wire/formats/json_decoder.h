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
#include "wire/formats/decoding.h"
#include "wire/formats/java_style.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

// Its members are as decoding.h describes them.
class JsonDecoder {
 public:
  JsonDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
              std::optional<TimestampUnit> unit, std::optional<JavaStyle> java = {});
  ~JsonDecoder();

  const DecodeFault* Add(std::string_view message);
  size_t bytes() const;
  Batch Finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
