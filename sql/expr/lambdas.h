// The loops behind the forms that take a lambda. The elements of all rows' arrays are laid out as
// a column, so the lambda runs a batch at a time. A row fails if the lambda does for any element.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "sql/types/column.h"
#include "sql/types/row_errors.h"

namespace freshet {

// Gives a value for each entry of `rows`, which says whose array an element is from. `variables`
// are the elements and, for ReduceElements, the states. Errors are numbered by entry.
using Lambda = std::function<Column(std::vector<uint32_t> rows, std::vector<Column> variables,
                                    RowErrors* errors)>;

Column TransformElements(const Column& arrays, Type result, const Lambda& lambda,
                         RowErrors* errors);
Column FilterElements(const Column& arrays, const Lambda& lambda, RowErrors* errors);

// Runs the lambda on every row's first element, then on the second, and so on.
Column ReduceElements(const Column& arrays, const Column& starts, const Lambda& lambda,
                      RowErrors* errors);

}  // namespace freshet
