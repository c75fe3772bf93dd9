// SQL's ordering for values of any type, including those without HasPhysicalOrder. Each function
// gives -1, 0 or 1. NULL equals NULL and follows every value, as it does inside arrays and records.
#pragma once

#include <cstddef>

#include "sql/types/cell.h"

namespace freshet {

// What is held as a std::string_view is its own cell, so this compares such values too.
int CompareCells(Type type, Cell left, Cell right);

// The columns have one type, modifiers aside.
int CompareRows(const Column& left, size_t left_row, const Column& right, size_t right_row);

}  // namespace freshet
