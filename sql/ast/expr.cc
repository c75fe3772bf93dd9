#include "sql/ast/expr.h"

#include <algorithm>

namespace freshet::ast {

size_t StartOf(const Expr& expr) {
  size_t start = expr.position;
  for (const Expr* first = &expr; !first->args.empty();) {
    first = &first->args.front();
    start = std::min(start, first->position);
  }
  return start;
}

}  // namespace freshet::ast
