// UNNEST in FROM as Flink has it. An array's rows spread into columns, a map gives KEY and VALUE,
// a multiset repeats each element, and ORDINALITY is an integer.
#pragma once

#include <optional>

#include "sql/binder/set_functions.h"

namespace freshet {

// Nothing if the function is not UNNEST of one value.
std::optional<BoundFunction> BindUnnestOfCollection(const ast::TableFunction& function,
                                                    const ast::FromItem& item,
                                                    BindContext& context);

}  // namespace freshet
