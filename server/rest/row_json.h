// A row as the REST API has it: a JSON array, with times as ISO text and bytes in Base64.
#pragma once

#include <cstddef>
#include <string>

#include "sql/types/batch.h"
#include "sql/types/cell.h"

namespace freshet {

class RowJsonWriter {
 public:
  void Write(const Batch& rows, size_t row, std::string& out);

 private:
  void WriteValue(Type type, Cell value, std::string& out);
  void WriteScalar(Type type, std::string_view value, bool is_key, std::string& out);
  void WriteElements(Type element, CellList cells, std::string& out);
  void WriteMembers(Type type, CellList parts, std::string& out);

  // Kept only to reuse their memory.
  std::string cell_;
  std::string text_;
};

}  // namespace freshet
