#include "sql/ast/expr.h"

#include <algorithm>

namespace freshet::ast {

namespace {

void AddWindow(const Window& window, std::vector<const Expr*>& children) {
  for (const Expr& key : window.partition_by) children.push_back(&key);
  for (const OrderItem& item : window.order_by) children.push_back(&item.expr);
  if (!window.frame) return;
  for (const FrameBound* bound : {&window.frame->start, &window.frame->end}) {
    if (bound->offset) children.push_back(&*bound->offset);
  }
}

}  // namespace

const CallClauses& ClausesOf(const FunctionCall& call) {
  static const CallClauses kNone;
  return call.clauses != nullptr ? *call.clauses : kNone;
}

std::vector<const Expr*> ChildrenOf(const Expr& expr) {
  std::vector<const Expr*> children;
  children.reserve(expr.args.size());
  for (const Expr& arg : expr.args) children.push_back(&arg);
  if (const auto* call = std::get_if<FunctionCall>(&expr.node)) {
    const CallClauses& clauses = ClausesOf(*call);
    for (const OrderItem& item : clauses.order_by) children.push_back(&item.expr);
    if (clauses.filter) children.push_back(&*clauses.filter);
    if (clauses.over) AddWindow(*clauses.over, children);
  }
  return children;
}

size_t StartOf(const Expr& expr) {
  size_t start = expr.position;
  for (const Expr* first = &expr; !first->args.empty();) {
    first = &first->args.front();
    start = std::min(start, first->position);
  }
  return start;
}

}  // namespace freshet::ast
