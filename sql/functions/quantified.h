// `value op ANY (array)` and ALL, which exist for every operator that gives a boolean.
#pragma once

#include <string_view>

#include "sql/functions/function.h"

namespace freshet {

// The operator that `function`, such as "= any", applies to the value and each element. Null if it
// is another kind of function.
const ScalarFunction* QuantifiedOperator(const ScalarFunction& function, Type value, Type array);

}  // namespace freshet
