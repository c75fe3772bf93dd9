#include "sql/binder/lifted_aggregate.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "storage/runtime/check.h"

namespace freshet {

std::vector<Expr*> InputExpressions(LiftedAggregate& aggregate) {
  std::vector<Expr*> exprs;
  if (aggregate.filter) exprs.push_back(&*aggregate.filter);
  for (Expr& operand : aggregate.operands) exprs.push_back(&operand);
  if (!aggregate.operands.empty()) return exprs;
  if (aggregate.argument) exprs.push_back(&*aggregate.argument);
  for (LiftedSortKey& key : aggregate.order) exprs.push_back(&key.value);
  return exprs;
}

Type ResultType(const LiftedAggregate& aggregate) {
  if (!aggregate.grouping.empty()) return TypeId::kInt32;
  if (!aggregate.argument) return TypeId::kInt64;
  const std::optional<Type> result = AggregateResultType(aggregate.kind, aggregate.argument->type);
  if (!result) FRESHET_FAIL("an aggregate does not take {}", TypeName(aggregate.argument->type));
  return *result;
}

LiftedAggregate Inlined(LiftedAggregate aggregate, std::span<const Expr> operands) {
  const auto place = [&](Expr& expr) {
    if (!operands.empty()) expr = SubstituteColumns(std::move(expr), operands);
    if (aggregate.filter) expr = OnlyWhere(*aggregate.filter, std::move(expr));
  };
  if (aggregate.kind == AggregateKind::kCountRows && aggregate.filter) {
    aggregate.kind = AggregateKind::kCount;
    aggregate.argument = MakeBool(true);
  }
  if (aggregate.argument) place(*aggregate.argument);
  for (LiftedSortKey& key : aggregate.order) place(key.value);
  if (aggregate.kind != AggregateKind::kCollect) aggregate.filter.reset();
  aggregate.operands.clear();
  aggregate.distinct = false;
  aggregate.reads_frequency = false;
  return aggregate;
}

Expr OnlyWhere(Expr condition, Expr value) {
  const Type type = value.type;
  std::vector<Expr> args;
  args.push_back(std::move(condition));
  args.push_back(std::move(value));
  args.push_back(MakeNull(type));
  return MakeForm(Form::kCase, std::move(args));
}

uint32_t Intern(std::vector<Expr>& exprs, const Expr& expr) {
  const auto index = std::ranges::find(exprs, expr) - exprs.begin();
  if (index == std::ssize(exprs)) exprs.push_back(expr);
  return static_cast<uint32_t>(index);
}

AggregateCall ToCall(const LiftedAggregate& aggregate, std::vector<Expr>& columns) {
  AggregateCall call{aggregate.kind};
  if (aggregate.argument) call.argument = Intern(columns, *aggregate.argument);
  for (const LiftedSortKey& key : aggregate.order)
    call.order.push_back({Intern(columns, key.value), key.order});
  if (aggregate.filter) call.filter = Intern(columns, *aggregate.filter);
  return call;
}

}  // namespace freshet
