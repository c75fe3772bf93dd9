// Makes the arguments of a call from its operands.
#pragma once

#include <utility>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet {

// An initializer list would copy each operand's whole tree.
template <typename... Exprs>
std::vector<Expr> ExprList(Exprs... exprs) {
  std::vector<Expr> list;
  list.reserve(sizeof...(exprs));
  (list.push_back(std::move(exprs)), ...);
  return list;
}

}  // namespace freshet
