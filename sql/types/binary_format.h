// Values in the binary format of PostgreSQL's protocol.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sql/types/value.h"

namespace freshet {

// Appends the bytes of a row that is not NULL, without their length.
void AppendBinary(const Column& column, size_t row, std::string& out);

// Likewise for a cell (cell.h).
void AppendCellBinary(Type type, std::string_view cell, std::string& out);

// The value is fitted to the type's modifier. Throws for bytes of the wrong length or content.
void ParseBinary(std::string_view bytes, ColumnBuilder& out);
Value ParseBinary(std::string_view bytes, Type type);

}  // namespace freshet
