// Writes a row as a JSON object, which JsonDecoder reads back exactly.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "sql/types/batch.h"
#include "wire/formats/decoding.h"

namespace freshet {

class JsonEncoder {
 public:
  explicit JsonEncoder(std::span<const MessageField> fields);

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  std::vector<std::string> prefixes_;  // What comes before each value, as in ,"name":
};

}  // namespace freshet
