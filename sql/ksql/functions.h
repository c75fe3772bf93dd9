// ksqlDB's scalar functions, but for those that take a lambda. Names are in upper case.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/types/sql_error.h"

namespace freshet::ksql {

// Throws if there is no such function, or if it does not take the arguments.
Expr BindFunction(const std::string& name, std::vector<Expr> args);

// DATEADD, TIMESUB and their like, which take a unit such as DAYS before `args`.
Expr BindTimeArithmetic(const std::string& name, std::string_view unit, std::vector<Expr> args);

}  // namespace freshet::ksql
