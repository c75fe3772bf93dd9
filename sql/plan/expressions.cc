#include "sql/plan/expressions.h"

namespace freshet {
namespace {

struct ExpressionCollector {
  void operator()(Scan& scan) { AddAll(scan.key_prefix); }
  void operator()(Values& values) {
    for (std::vector<Expr>& row : values.rows) AddAll(row);
  }
  void operator()(Series& series) { found = {&series.start, &series.stop, &series.step}; }
  void operator()(Filter& filter) { found.push_back(&filter.predicate); }
  void operator()(Project& project) { AddAll(project.exprs); }
  void operator()(Join&) {}
  void operator()(Aggregate&) {}
  void operator()(UnionAll&) {}
  void operator()(Sort&) {}
  void operator()(Limit& limit) {
    if (limit.count) found.push_back(&*limit.count);
    if (limit.offset) found.push_back(&*limit.offset);
  }

  void AddAll(std::vector<Expr>& exprs) {
    for (Expr& expr : exprs) found.push_back(&expr);
  }

  std::vector<Expr*>& found;
};

}  // namespace

std::vector<Expr*> ExpressionsOf(Plan& plan) {
  std::vector<Expr*> found;
  std::visit(ExpressionCollector{found}, plan.node);
  return found;
}

}  // namespace freshet
