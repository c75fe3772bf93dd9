// Chooses among a registered function's overloads by ksqlDB's rules.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet::ksql {

// A call of the overload that needs the least widening, or nothing if none takes the arguments.
// NULL suits any parameter, and the elements of generic ones widen to one type.
std::optional<Expr> CallBestOverload(std::string_view name, std::vector<Expr> args);

}  // namespace freshet::ksql
