#include "sql/plan/expressions.h"

#include "sql/expr/analyze.h"
#include "sql/plan/time_nodes.h"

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
  void operator()(Join& join) { Add(join.condition); }
  void operator()(Aggregate&) {}
  void operator()(UnionAll&) {}
  void operator()(Sort&) {}
  void operator()(Limit& limit) {
    Add(limit.count);
    Add(limit.offset);
  }
  void operator()(Window& window) {
    for (WindowCall& call : window.calls) {
      Add(call.frame.start.offset);
      Add(call.frame.end.offset);
    }
  }
  void operator()(TopN& top) {
    Add(top.count);
    Add(top.offset);
  }
  void operator()(Unnest&) {}
  void operator()(Let&) {}
  void operator()(Get&) {}
  void operator()(Fixpoint&) {}
  void operator()(Timed& timed) {
    if (Expr* condition = ConditionOf(*timed)) found.push_back(condition);
    if (auto* ordered = std::get_if<OrderedWindow>(&timed->kind)) (*this)(ordered->window);
    if (auto* pattern = std::get_if<Pattern>(&timed->kind)) (*this)(pattern->program);
  }
  void operator()(PatternProgram& program) {
    for (PatternVariable& variable : program.variables) {
      for (Expr* expr : RowExpressionsOf(variable)) found.push_back(expr);
      Add(variable.condition);
    }
  }

  void Add(std::optional<Expr>& expr) {
    if (expr) found.push_back(&*expr);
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

std::vector<const Expr*> ExpressionsOf(const Plan& plan) {
  const std::vector<Expr*> found = ExpressionsOf(const_cast<Plan&>(plan));
  return {found.begin(), found.end()};
}

bool IsVolatile(const Plan& plan) {
  const auto is_volatile = [](const Expr* expr) {
    return VolatilityOf(*expr) == Volatility::kVolatile;
  };
  const auto* limit = std::get_if<Limit>(&plan.node);
  if (limit != nullptr && !limit->locking.empty()) return true;
  return std::ranges::any_of(ExpressionsOf(plan), is_volatile) ||
         std::ranges::any_of(plan.inputs, [](const Plan& input) { return IsVolatile(input); });
}

}  // namespace freshet
