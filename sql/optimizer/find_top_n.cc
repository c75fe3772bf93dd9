#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// Those that give a partition's first rows the same values, whatever follows them.
bool IsRanking(const WindowCall& call) { return call.function <= WindowFunction::kDenseRank; }

// What `term` says of a bigint column's greatest value.
struct Ceiling {
  int64_t most;
  bool is_all_it_says;
};

std::optional<Ceiling> CeilingOf(uint32_t column, const Expr& term) {
  const auto* call = std::get_if<Call>(&term.node);
  if (call == nullptr || term.args.size() != 2) return std::nullopt;
  for (const size_t side : {0U, 1U}) {
    const auto* bound = std::get_if<Constant>(&term.args[1 - side].node);
    if (term.args[side] != MakeColumn(column, TypeId::kInt64) || bound == nullptr ||
        bound->value.is_null())
      continue;
    const int64_t value = std::max<int64_t>(bound->value.Get<int64_t>(), 0);
    const std::string& name = call->function->name;
    if (name == (side == 0 ? "<=" : ">=")) return Ceiling{value, true};
    if (name == (side == 0 ? "<" : ">")) return Ceiling{std::max<int64_t>(value - 1, 0), true};
    if (name == "=") return Ceiling{value, value == 1};
  }
  return std::nullopt;
}

// For a Window of rankings over partitions of one row.
Plan RankedFirst(Plan ranked) {
  std::vector<Expr> columns = ColumnsOf(ranked.inputs[0]);
  columns.resize(Width(ranked), MakeConstant(Value::Of<int64_t>(TypeId::kInt64, 1)));
  return MakeProject(std::move(ranked.inputs[0]), std::move(columns));
}

Plan LimitRankedRows(Plan filter) {
  Plan& ranked = filter.inputs[0];
  const Window& window = std::get<Window>(ranked.node);
  if (!std::ranges::all_of(window.calls, IsRanking)) return filter;
  Terms terms = SplitConjuncts(std::get<Filter>(filter.node).predicate);
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    for (uint32_t call = 0; call < window.calls.size(); ++call) {
      const std::optional<Ceiling> ceiling = CeilingOf(Width(ranked.inputs[0]) + call, *term);
      if (!ceiling) continue;
      TopN top{.partition = window.partition,
               .order = window.order,
               .count = MakeConstant(Value::Of(TypeId::kInt64, ceiling->most)),
               .ranking = window.calls[call].function};
      ranked.inputs[0] = MakeTopN(std::move(ranked.inputs[0]), std::move(top));
      if (ceiling->is_all_it_says) terms.erase(term);
      if (ceiling->most == 1 && window.calls[call].function == WindowFunction::kRowNumber)
        ranked = RankedFirst(std::move(ranked));
      return ApplyTerms(std::move(ranked), std::move(terms));
    }
  }
  return filter;
}

// Applies `top` in the order in which `plan` would give its rows if it ran once.
Plan LimitInOrder(Plan plan, TopN top) {
  if (auto* limit = std::get_if<Limit>(&plan.node)) {
    TopN inner{.count = std::move(limit->count), .offset = std::move(limit->offset)};
    plan = LimitInOrder(std::move(plan.inputs[0]), std::move(inner));
  }
  if (Is<Project>(plan)) {
    plan.inputs[0] = LimitInOrder(std::move(plan.inputs[0]), std::move(top));
    return plan;
  }
  if (const auto* sort = std::get_if<Sort>(&plan.node)) top.order = sort->keys;
  if (const auto* inner = std::get_if<TopN>(&plan.node);
      inner != nullptr && inner->partition.empty())
    top.order = inner->order;
  return MakeTopN(std::move(plan), std::move(top));
}

}  // namespace

Plan FindTopN(Plan plan) {
  for (Plan& input : plan.inputs) input = FindTopN(std::move(input));
  if (Is<Filter>(plan) && Is<Window>(plan.inputs[0])) return LimitRankedRows(std::move(plan));
  return plan;
}

Plan LowerOrdering(Plan plan) {
  if (auto* limit = std::get_if<Limit>(&plan.node)) {
    TopN top{.count = std::move(limit->count), .offset = std::move(limit->offset)};
    plan = LimitInOrder(std::move(plan.inputs[0]), std::move(top));
  }
  for (Plan& input : plan.inputs) input = LowerOrdering(std::move(input));
  if (Is<Sort>(plan)) return std::move(plan.inputs[0]);
  return plan;
}

}  // namespace freshet
