// Values as PostgreSQL prints and reads them (DateStyle ISO, IntervalStyle postgres).
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sql/types/value.h"

namespace freshet {

// Appends the text of a row that is not NULL.
void AppendText(const Column& column, size_t row, std::string& out);

// Likewise for a cell (cell.h).
void AppendCellText(Type type, std::string_view cell, std::string& out);

// Adds the value that `text` spells, fitted to the type's modifier as an assignment would.
// Throws PostgreSQL's error, and then has added nothing.
void ParseText(std::string_view text, ColumnBuilder& out);
Value ParseText(std::string_view text, Type type);

// For messages: "(7, north, null)".
std::string DescribeRow(std::span<const Column> columns, size_t row);

}  // namespace freshet
