#include "sql/optimizer/avoid_arrays.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/inlining.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"
#include "sql/plan/percentiles.h"

namespace freshet {
namespace {

uint32_t ColumnReadBy(const Expr& percentile) {
  return std::get<ColumnRef>(percentile.args[0].node).index;
}

Expr Reading(Expr percentile, uint32_t column) {
  percentile.args[0].node = ColumnRef{column};
  return percentile;
}

void AddAbove(Plan& plan, const Expr& percentile) {
  std::vector<Expr> exprs = ColumnsOf(plan);
  exprs.push_back(percentile);
  plan = MakeProject(std::move(plan), std::move(exprs));
}

void AddPercentile(Plan& plan, const Expr& percentile);

void AddThroughProject(Plan& plan, const Expr& percentile) {
  std::vector<Expr>& exprs = std::get<Project>(plan.node).exprs;
  const auto* origin = std::get_if<ColumnRef>(&exprs[ColumnReadBy(percentile)].node);
  if (origin == nullptr) return AddAbove(plan, percentile);
  Expr added = Reading(percentile, origin->index);
  if (!PicksPercentiles(plan)) {
    AddPercentile(plan.inputs[0], added);
    added = ColumnOf(plan.inputs[0], Width(plan.inputs[0]) - 1);
  }
  exprs.push_back(std::move(added));
  plan.types.push_back(percentile.type);
}

// For a node whose columns start with those of its inputs.
void AddThroughInput(Plan& plan, const Expr& percentile) {
  const uint32_t column = ColumnReadBy(percentile);
  const bool is_on_right = column >= Width(plan.inputs[0]);
  const uint32_t offset = is_on_right ? Width(plan.inputs[0]) : 0;
  Plan& input = plan.inputs[is_on_right ? 1 : 0];
  const uint32_t place = offset + Width(input);
  AddPercentile(input, Reading(percentile, column - offset));
  plan.types.insert(plan.types.begin() + place, percentile.type);
  if (place + 1 == Width(plan)) return;
  std::vector<uint32_t> columns(Width(plan));
  std::iota(columns.begin(), columns.end(), 0);
  std::rotate(columns.begin() + place, columns.begin() + place + 1, columns.end());
  plan = MakeSelection(std::move(plan), columns);
}

// Gives `plan` a last column, which is `percentile` of one of the others.
void AddPercentile(Plan& plan, const Expr& percentile) {
  if (Is<Project>(plan)) return AddThroughProject(plan, percentile);
  if (Is<UnionAll>(plan)) {
    for (Plan& input : plan.inputs) AddPercentile(input, percentile);
    plan.types.push_back(percentile.type);
    return;
  }
  const bool keeps_columns = Is<Filter>(plan) || Is<TopN>(plan) || Is<Join>(plan) ||
                             (Is<Window>(plan) && ColumnReadBy(percentile) < Width(plan.inputs[0]));
  if (keeps_columns) return AddThroughInput(plan, percentile);
  AddAbove(plan, percentile);
}

// Has `input` compute the percentiles in `expr`.
void SinkInto(Plan& input, Expr& expr) {
  if (AsPercentile(expr)) {
    AddPercentile(input, expr);
    expr = ColumnOf(input, Width(input) - 1);
  }
  for (Expr& arg : expr.args) SinkInto(input, arg);
}

// Returns whether any percentile moved. The columns of `plan` stay as they are.
bool SinkAll(Plan& plan) {
  bool moved = false;
  for (Plan& input : plan.inputs) moved = SinkAll(input) || moved;
  if (!(Is<Project>(plan) || Is<Filter>(plan)) || PicksPercentiles(plan)) return moved;
  const uint32_t width = Width(plan.inputs[0]);
  for (Expr* expr : ExpressionsOf(plan)) SinkInto(plan.inputs[0], *expr);
  if (Width(plan.inputs[0]) == width) return moved;
  if (Is<Filter>(plan)) {
    std::vector<Expr> columns = ColumnsOf(plan);
    plan.types = plan.inputs[0].types;
    plan = MakeProject(std::move(plan), std::move(columns));
  }
  return true;
}

// Pruning may have put a Project between an Aggregate and its percentiles.
Plan MergeOtherProjections(Plan plan) {
  for (Plan& input : plan.inputs) input = MergeOtherProjections(std::move(input));
  if (!Is<Project>(plan) || PicksPercentiles(plan.inputs[0])) return plan;
  return InlineInputProject(std::move(plan));
}

bool IsCallOf(const Expr& expr, std::string_view name) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->name == name;
}

// Whether `expr` is at most some count of rows, so that it is safe as a weight.
bool IsBoundedByCount(const Expr& expr, const Plan& input) {
  if (Is<Filter>(input)) return IsBoundedByCount(expr, input.inputs[0]);
  if (IsCallOf(expr, "-") || IsCallOf(expr, "least")) {
    return std::ranges::all_of(expr.args, [&](const Expr& arg) {
      return arg.args.empty() && IsBoundedByCount(arg, input);
    });
  }
  const auto* column = std::get_if<ColumnRef>(&expr.node);
  const auto* aggregate = std::get_if<Aggregate>(&input.node);
  if (column == nullptr || aggregate == nullptr || column->index < aggregate->keys.size())
    return false;
  return aggregate->calls[column->index - aggregate->keys.size()].kind == AggregateKind::kCount;
}

std::vector<uint32_t> InputColumnsRead(Plan& plan) {
  std::vector<uint32_t> read;
  if (auto* aggregate = std::get_if<Aggregate>(&plan.node)) {
    read = aggregate->keys;
    for (AggregateCall& call : aggregate->calls) {
      for (const uint32_t* column : ColumnsNamed(call)) read.push_back(*column);
    }
  }
  for (const Expr* expr : ExpressionsOf(plan))
    std::ranges::copy(ColumnsRead(*expr), std::back_inserter(read));
  return read;
}

void ReplaceSeriesBeneath(Plan& reader) {
  if (!(Is<Project>(reader) || Is<Aggregate>(reader)) || !Is<Unnest>(reader.inputs[0])) return;
  Plan& repeated = reader.inputs[0];
  Plan& rows = repeated.inputs[0];
  const auto& [arrays, ordinality] = std::get<Unnest>(repeated.node);
  if (arrays.size() != 1 || ordinality || !Is<Project>(rows)) return;
  const uint32_t array = arrays[0];
  for (const uint32_t column : InputColumnsRead(reader)) {
    if (column == array || column >= Width(rows)) return;
  }
  Expr& series = std::get<Project>(rows.node).exprs[array];
  const Expr one = MakeConstant(Value::Of(TypeId::kInt64, int64_t{1}));
  if (!IsCallOf(series, "generate_series") || series.args.size() != 3 || series.args[0] != one ||
      series.args[2] != one || !IsBoundedByCount(series.args[1], rows.inputs[0]))
    return;
  series = Expr(series.args[1]);
  rows.types[array] = repeated.types[array] = series.type;
}

}  // namespace

Plan SinkPercentiles(Plan plan) {
  if (SinkAll(plan)) return MergeOtherProjections(PruneColumns(std::move(plan)));
  return plan;
}

Plan RepeatByWeight(Plan plan) {
  ForEachNode(plan, ReplaceSeriesBeneath);
  return plan;
}

}  // namespace freshet
