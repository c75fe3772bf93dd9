#include "sql/binder/plan_exprs.h"

#include <algorithm>

#include "sql/expr/analyze.h"

namespace freshet {
namespace {

struct ExprCollector {
  void operator()(const Scan& scan) { AddAll(scan.key_prefix); }
  void operator()(const Values& values) {
    for (const std::vector<Expr>& row : values.rows) AddAll(row);
  }
  void operator()(const Series& series) { found = {&series.start, &series.stop, &series.step}; }
  void operator()(const Filter& filter) { found = {&filter.predicate}; }
  void operator()(const Project& project) { AddAll(project.exprs); }
  void operator()(const Join& /*join*/) {}
  void operator()(const Aggregate& /*aggregate*/) {}
  void operator()(const UnionAll& /*union_all*/) {}
  void operator()(const Sort& /*sort*/) {}
  void operator()(const Limit& limit) {
    if (limit.count) found.push_back(&*limit.count);
    if (limit.offset) found.push_back(&*limit.offset);
  }

  void AddAll(const std::vector<Expr>& exprs) {
    for (const Expr& expr : exprs) found.push_back(&expr);
  }

  std::vector<const Expr*> found;
};

}  // namespace

std::vector<const Expr*> OwnExprs(const Plan& plan) {
  ExprCollector collector;
  std::visit(collector, plan.node);
  return std::move(collector.found);
}

bool IsVolatile(const Plan& plan) {
  for (const Expr* expr : OwnExprs(plan)) {
    if (VolatilityOf(*expr) == Volatility::kVolatile) return true;
  }
  return std::any_of(plan.inputs.begin(), plan.inputs.end(), IsVolatile);
}

}  // namespace freshet
