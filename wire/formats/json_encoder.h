// Writes a row as a JSON object, which JsonDecoder reads back exactly, but for what JSON cannot
// say: an array's lower bounds, the dimensions of an array of JSON, and JSON's own null, which
// comes back as NULL.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/array.h"
#include "sql/types/batch.h"
#include "wire/formats/decoding.h"

namespace freshet {

class JsonEncoder {
 public:
  // Throws SqlError for a map whose keys are not scalars.
  explicit JsonEncoder(std::span<const MessageField> fields);

  void Encode(const Batch& rows, size_t row, std::string& out);

 private:
  void Write(Type type, Cell value, std::string& out);
  void WriteScalar(Type type, std::string_view value, bool is_key, std::string& out);
  void WriteArray(Type element, Array array, size_t level, size_t position, std::string& out);
  void WriteMembers(Type type, std::string_view value, std::string& out);

  std::vector<std::string> prefixes_;  // What comes before each value, as in ,"name":

  // Kept only to reuse their memory.
  std::string cell_;
  std::string text_;
};

}  // namespace freshet
