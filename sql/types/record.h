// Composite values. The bytes are a list of cells, one for each field; the names are in the type.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "sql/types/cell.h"

namespace freshet {

struct Record {
  // The zero bytes of a NULL row have NULL in every field.
  Cell field(size_t index) const { return bytes.empty() ? Cell() : CellList(bytes)[index]; }

  std::string_view bytes;
};

// Leaves `fields` empty.
inline Record MakeRecord(CellListBuilder& fields, Arena& arena) { return {fields.Finish(arena)}; }

// A record for each row of `fields`. A row that is too large throws.
Column RecordsOf(std::span<const Column> fields, size_t rows, Type record);

// One field of each row, sharing the memory of `records`. That of a NULL record is NULL.
Column FieldOf(const Column& records, size_t index);

}  // namespace freshet
