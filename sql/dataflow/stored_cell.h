// A cell in an operator's state: its length plus one, or 0 for NULL, and then its bytes.
#pragma once

#include <string>

#include "sql/types/cell.h"
#include "storage/runtime/varint.h"

namespace freshet {

inline void AppendStoredCell(Cell cell, std::string& out) {
  AppendVarint(cell ? cell->size() + 1 : 0, out);
  if (cell) out += *cell;
}

inline Cell ReadStoredCell(const char*& in) {
  const size_t size = ReadVarint(in);
  if (size == 0) return std::nullopt;
  in += size - 1;
  return std::string_view(in - (size - 1), size - 1);
}

}  // namespace freshet
