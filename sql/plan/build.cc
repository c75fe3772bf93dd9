#include "sql/plan/build.h"

#include <atomic>
#include <utility>

#include "sql/plan/column_range.h"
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
  return MakeJoin(std::move(left), std::move(right),
                  Join{std::move(left_keys), std::move(right_keys)});
}

Plan MakeJoin(Plan left, Plan right, Join join) {
  const JoinKind kind = join.kind;
  std::optional<Expr> filter;
  if (kind == JoinKind::kInner) filter.swap(join.condition);
  Plan plan = AboveWithSameColumns(std::move(left), std::move(join));
  if (GivesPairs(kind)) plan.types.insert(plan.types.end(), right.types.begin(), right.types.end());
  if (kind == JoinKind::kMark) plan.types.emplace_back(TypeId::kBool);
  plan.inputs.push_back(std::move(right));
  if (filter) return MakeFilter(std::move(plan), std::move(*filter));
  return plan;
}

Plan MakeJoin(JoinKind kind, Plan left, Plan right, Expr condition) {
  return MakeJoin(std::move(left), std::move(right),
                  Join{.kind = kind, .condition = std::move(condition)});
}

Plan MakeAggregate(Plan input, std::vector<uint32_t> keys, std::vector<AggregateCall> calls) {
  std::vector<Type> types;
  types.reserve(keys.size() + calls.size());
  for (const uint32_t key : keys) types.push_back(input.types[key]);
  for (const AggregateCall& call : calls) types.push_back(ResultType(call, input.types));
  return Above(std::move(input), Aggregate{std::move(keys), std::move(calls)}, std::move(types));
}

Plan MakeDistinct(Plan input) {
  std::vector<uint32_t> keys = ColumnRange(Width(input));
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

Plan MakeWindow(Plan input, Window window) {
  std::vector<Type> types = input.types;
  for (const WindowCall& call : window.calls) types.push_back(ResultType(call, input.types));
  return Above(std::move(input), std::move(window), std::move(types));
}

Plan MakeTopN(Plan input, TopN top) {
  return AboveWithSameColumns(std::move(input), std::move(top));
}

Plan MakeUnnest(Plan input, Unnest unnest, std::span<const Type> element_types) {
  std::vector<Type> types = input.types;
  types.insert(types.end(), element_types.begin(), element_types.end());
  if (unnest.ordinality) types.emplace_back(TypeId::kInt64);
  return Above(std::move(input), std::move(unnest), std::move(types));
}

SharedId NewSharedId() {
  static std::atomic<uint32_t> next = 0;
  return SharedId{next++ % UINT32_MAX};  // The binder keeps the greatest for itself.
}

Plan MakeLet(SharedId id, Plan shared, Plan result) {
  Plan plan = Above(std::move(shared), Let{{id}}, result.types);
  plan.inputs.push_back(std::move(result));
  return plan;
}

Plan MakeGet(SharedId id, std::vector<Type> types) {
  Get get{.id = id, .columns = ColumnRange(types.size())};
  return {.node = std::move(get), .types = std::move(types)};
}

Plan MakeFixpoint(Fixpoint fixpoint, Plan start, Plan step) {
  Plan plan = AboveWithSameColumns(std::move(start), fixpoint);
  plan.inputs.push_back(std::move(step));
  return plan;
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
