#include "sql/plan/percentiles.h"

#include "sql/functions/function.h"
#include "sql/functions/percentile.h"

namespace freshet {
namespace {

bool IsCollectedInOrder(const Aggregate& aggregate, uint32_t column) {
  if (column < aggregate.keys.size()) return false;
  const AggregateCall& call = aggregate.calls[column - aggregate.keys.size()];
  return call.kind == AggregateKind::kCollect && call.order.size() == 1 &&
         call.order[0].column == call.argument && !call.order[0].order.nulls_first;
}

}  // namespace

std::optional<PercentileCall> AsPercentile(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  if (call == nullptr) return std::nullopt;
  const bool is_continuous = call->function->name == "continuous_percentile";
  if (!is_continuous && call->function->name != "discrete_percentile") return std::nullopt;
  const auto* values = std::get_if<ColumnRef>(&expr.args[0].node);
  const Value* constant = ConstantValueOf(expr.args[1]);
  if (values == nullptr || constant == nullptr || constant->is_null()) return std::nullopt;

  PercentileCall percentile{values->index, is_continuous};
  if (constant->type().id == TypeId::kArray) {
    const auto array = constant->Get<Array>();
    percentile.dimensions = array.dimensions();
    percentile.fractions.resize(array.size());
    for (size_t i = 0; i < array.size(); ++i) {
      if (const Cell cell = array.elements()[i]) percentile.fractions[i] = FromCell<double>(*cell);
    }
  } else {
    percentile.fractions = {constant->Get<double>()};
  }
  for (const std::optional<double>& fraction : percentile.fractions) {
    if (fraction && !IsFraction(*fraction)) return std::nullopt;
  }
  return percentile;
}

bool PicksPercentiles(const Plan& plan) {
  if (!Is<Project>(plan) || !Is<Aggregate>(plan.inputs[0])) return false;
  const auto& aggregate = std::get<Aggregate>(plan.inputs[0].node);
  bool found = false;
  for (const Expr& expr : std::get<Project>(plan.node).exprs) {
    if (std::holds_alternative<ColumnRef>(expr.node)) continue;
    const std::optional<PercentileCall> percentile = AsPercentile(expr);
    if (!percentile || !IsCollectedInOrder(aggregate, percentile->column)) return false;
    found = true;
  }
  return found;
}

}  // namespace freshet
