#include "sql/plan/build.h"

#include <numeric>
#include <utility>

#include "storage/runtime/check.h"

namespace freshet {
namespace {

Plan Above(Plan input, decltype(Plan::node) node, std::vector<Type> types) {
  Plan plan{.node = std::move(node), .types = std::move(types)};
  plan.inputs.push_back(std::move(input));
  return plan;
}

Plan AboveWithSameColumns(Plan input, decltype(Plan::node) node) {
  std::vector<Type> types = input.types;
  return Above(std::move(input), std::move(node), std::move(types));
}

Type ResultType(const AggregateCall& call, const Plan& input) {
  if (!HasArgument(call)) return TypeId::kInt64;
  const Type argument = input.types[call.argument];
  const std::optional<Type> result = AggregateResultType(call.kind, argument);
  if (!result) FRESHET_FAIL("an aggregate does not take {}", TypeName(argument));
  return *result;
}

}  // namespace

Plan MakeValues(std::vector<Type> types, std::vector<std::vector<Expr>> rows) {
  return {.node = Values{std::move(rows)}, .types = std::move(types)};
}

Plan MakeSingleRow() { return MakeValues({}, std::vector<std::vector<Expr>>(1)); }

Plan MakeSeries(Expr start, Expr stop, Expr step) {
  const Type type = start.type.id;
  return {.node = Series{std::move(start), std::move(stop), std::move(step)}, .types = {type}};
}

Plan MakeFilter(Plan input, Expr predicate) {
  return AboveWithSameColumns(std::move(input), Filter{std::move(predicate)});
}

Plan MakeProject(Plan input, std::vector<Expr> exprs) {
  std::vector<Type> types;
  types.reserve(exprs.size());
  for (const Expr& expr : exprs) types.push_back(expr.type);
  return Above(std::move(input), Project{std::move(exprs)}, std::move(types));
}

Plan MakeSelection(Plan input, std::span<const uint32_t> columns) {
  std::vector<Expr> exprs;
  exprs.reserve(columns.size());
  for (const uint32_t column : columns) exprs.push_back(ColumnOf(input, column));
  return MakeProject(std::move(input), std::move(exprs));
}

Plan MakeJoin(Plan left, Plan right, std::vector<uint32_t> left_keys,
              std::vector<uint32_t> right_keys) {
  Plan plan =
      AboveWithSameColumns(std::move(left), Join{std::move(left_keys), std::move(right_keys)});
  plan.types.insert(plan.types.end(), right.types.begin(), right.types.end());
  plan.inputs.push_back(std::move(right));
  return plan;
}

Plan MakeAggregate(Plan input, std::vector<uint32_t> keys, std::vector<AggregateCall> calls) {
  std::vector<Type> types;
  types.reserve(keys.size() + calls.size());
  for (const uint32_t key : keys) types.push_back(input.types[key]);
  for (const AggregateCall& call : calls) types.push_back(ResultType(call, input));
  return Above(std::move(input), Aggregate{std::move(keys), std::move(calls)}, std::move(types));
}

Plan MakeDistinct(Plan input) {
  std::vector<uint32_t> keys(input.types.size());
  std::iota(keys.begin(), keys.end(), 0);
  return MakeAggregate(std::move(input), std::move(keys), {});
}

Plan MakeUnionAll(std::vector<Plan> inputs) {
  std::vector<Type> types = inputs.front().types;
  for (const Plan& input : inputs) {
    for (size_t column = 0; column < types.size(); ++column) {
      if (input.types[column] != types[column]) types[column].modifier = -1;
    }
  }
  return {.node = UnionAll{}, .inputs = std::move(inputs), .types = std::move(types)};
}

Plan MakeSort(Plan input, std::vector<SortKey> keys) {
  return AboveWithSameColumns(std::move(input), Sort{std::move(keys)});
}

Plan MakeLimit(Plan input, std::optional<Expr> count, std::optional<Expr> offset) {
  return AboveWithSameColumns(std::move(input), Limit{std::move(count), std::move(offset)});
}

Expr ColumnOf(const Plan& plan, uint32_t index) {
  return {.node = ColumnRef{index}, .type = plan.types[index]};
}

std::vector<Expr> ColumnsOf(const Plan& plan) {
  std::vector<Expr> columns;
  columns.reserve(plan.types.size());
  for (uint32_t index = 0; index < Width(plan); ++index) columns.push_back(ColumnOf(plan, index));
  return columns;
}

}  // namespace freshet
