#include "sql/binder/bind_aggregate.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "sql/binder/aggregate_functions.h"
#include "sql/binder/bind_column.h"
#include "sql/binder/dialect.h"
#include "sql/binder/lifted.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

constexpr size_t kMaxGroupingArguments = 31;  // Each has a bit of an integer.

// What a call takes from each row.
struct RowOperands {
  std::vector<Located> args;
  std::vector<Located> sort_values;  // Of ORDER BY. That of WITHIN GROUP is an argument.
  std::optional<Expr> filter;
};

const AggregateFunction* FindIn(const Dialect* dialect, std::string_view name) {
  return dialect != nullptr ? dialect->FindAggregate(name) : FindAggregate(name);
}

bool IsOrderedSet(const AggregateFunction& function) {
  return function.input == AggregateInput::kOrderedSet ||
         function.input == AggregateInput::kHypothetical;
}

bool IsDistinct(const AggregateFunction& function, const ast::FunctionCall& call) {
  if (function.input == AggregateInput::kRowsInSequence) return false;
  return call.distinct || function.input == AggregateInput::kDistinctRows;
}

SortOrder OrderOf(const ast::OrderItem& item) {
  return {item.descending, item.nulls_first.value_or(item.descending)};
}

SqlError WrongUse(std::string message, const ast::FunctionCall& call) {
  return SqlError(SqlState::kWrongObjectType, std::move(message)).At(call.name.position);
}

SqlError Nested(size_t position) {
  return SqlError(SqlState::kGroupingError, "aggregate function calls cannot be nested")
      .At(position);
}

// `what` is for the error: "aggregate functions".
void RequireAllowed(std::string_view what, size_t position, const ExprSite& site) {
  if (site.calls != nullptr) return;
  if (site.in_aggregate) throw Nested(position);
  throw SqlError(SqlState::kGroupingError,
                 fmt::format("{} are not allowed in {}", what, site.clause))
      .At(position);
}

ExprSite RowSite(const ExprSite& site, std::string_view clause, bool in_aggregate) {
  return {
      .context = site.context, .scope = site.scope, .clause = clause, .in_aggregate = in_aggregate};
}

// Casts the arguments, direct ones first, to the types of the overload that they choose.
std::vector<Expr> CoerceArguments(const AggregateFunction& function, const ast::FunctionCall& call,
                                  std::vector<Located> args, Parameters& parameters) {
  const std::string& name = call.name.name;
  const Signature types = TypesOf(args);
  const std::vector<Signature> candidates = function.signatures(types);
  const Signature& chosen = candidates[ChooseFunction(name, candidates, types, call.name.position)];
  if (args.empty() && !call.star)
    throw WrongUse(name + "(*) must be used to call a parameterless aggregate function", call);
  if (call.variadic) throw NoSuchFunction(name, types, call.name.position);

  const ast::CallClauses& clauses = ast::ClausesOf(call);
  if (IsOrderedSet(function) && !clauses.within_group)
    throw WrongUse("WITHIN GROUP is required for ordered-set aggregate " + name, call);
  if (!IsOrderedSet(function) && clauses.within_group)
    throw WrongUse(name + " is not an ordered-set aggregate, so it cannot have WITHIN GROUP", call);
  const size_t sorted = function.input == AggregateInput::kHypothetical ? args.size() / 2 : 1;
  if (clauses.within_group && clauses.order_by.size() != sorted)
    throw NoSuchFunction(name, types, call.name.position);

  std::vector<Expr> coerced;
  for (size_t i = 0; i < args.size(); ++i)
    coerced.push_back(Coerce(std::move(args[i]), chosen[i], parameters));
  return coerced;
}

AggregateParts Split(const AggregateFunction& function, const ast::FunctionCall& call,
                     std::span<const Expr> args, std::span<const ast::OrderItem> within_group = {},
                     size_t window_keys = 0) {
  std::vector<SortOrder> orders;
  for (const ast::OrderItem& item : within_group) orders.push_back(OrderOf(item));
  AggregateRecipe recipe(args, std::move(orders));
  recipe.SetWindowKeys(static_cast<uint32_t>(window_keys));
  if (call.distinct) recipe.SetDistinct();
  Expr result = function.make(recipe);
  return {std::move(recipe).parts(), std::move(result)};
}

RowOperands BindRowOperands(const ast::FunctionCall& call, const ast::Expr& expr,
                            const ExprSite& site) {
  const ast::CallClauses& clauses = ast::ClausesOf(call);
  const ExprSite inside = RowSite(site, "aggregate arguments", /*in_aggregate=*/true);
  RowOperands row;
  if (!clauses.within_group) row.args = BindExprs(expr.args, inside);
  if (clauses.filter) {
    row.filter =
        BindCondition(*clauses.filter, "FILTER", RowSite(site, "FILTER", /*in_aggregate=*/false));
  }
  for (const ast::OrderItem& item : clauses.order_by)
    (clauses.within_group ? row.args : row.sort_values).push_back(BindExpr(item.expr, inside));
  return row;
}

bool BelongsToOuterQuery(const RowOperands& row) {
  std::vector<Expr> exprs;
  exprs.reserve(row.args.size());
  for (const Located& arg : row.args) exprs.push_back(arg.expr);
  for (const Located& value : row.sort_values) exprs.push_back(value.expr);
  if (row.filter) exprs.push_back(*row.filter);
  return ReadsOnlyOuterColumns(exprs);
}

// Those of an ordered-set aggregate, which are computed once for each group.
std::vector<Located> BindDirectArguments(const ast::Expr& expr, const ExprSite& site) {
  std::vector<Located> args = BindExprs(expr.args, site);
  for (const Located& arg : args) {
    if (FindLifted(arg.expr, LiftedKind::kAggregate) != nullptr) throw Nested(arg.position);
  }
  return args;
}

// Adds to the operands each value that is not among them yet.
void AddOrder(std::span<const ast::OrderItem> items, std::vector<Located> values,
              LiftedAggregate& shared, Parameters& parameters) {
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t position = values[i].position;
    const Expr value = CoerceUnknownToText(std::move(values[i]), parameters);
    RequireOrdering(value.type, position);
    // A cast from varchar to text does not make an argument another expression.
    auto operand = std::ranges::find_if(shared.operands, [&](const Expr& candidate) {
      return candidate == value ||
             (value.type.id == TypeId::kVarchar && candidate == MakeCast(value, TypeId::kText));
    });
    if (operand == shared.operands.end()) {
      if (shared.distinct) {
        throw SqlError(
            SqlState::kInvalidColumnReference,
            "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
            .At(position);
      }
      operand = shared.operands.insert(operand, value);
    }
    const auto index = static_cast<uint32_t>(operand - shared.operands.begin());
    shared.order.push_back({MakeColumn(index, operand->type), OrderOf(items[i])});
  }
}

// PostgreSQL removes duplicates by sorting, so what ORDER BY leaves tied is in ascending order.
void OrderByOperands(LiftedAggregate& shared, size_t position) {
  for (uint32_t i = 0; i < shared.operands.size(); ++i) {
    RequireEquality(shared.operands[i].type, position);
    const Expr column = MakeColumn(i, shared.operands[i].type);
    if (std::ranges::find(shared.order, column, &LiftedSortKey::value) == shared.order.end())
      shared.order.push_back({column, SortOrder()});
  }
}

// Operands are computed for every row, so FILTER has to guard those that can fail.
void GuardOperands(LiftedAggregate& shared) {
  if (!shared.filter) return;
  for (Expr& operand : shared.operands) {
    if (CanFail(operand) || FindLifted(operand, LiftedKind::kSubquery) != nullptr)
      operand = OnlyWhere(*shared.filter, std::move(operand));
  }
}

Expr Lift(LiftedAggregate aggregate, const ExprSite& site) {
  std::vector<LiftedAggregate>& lifted = site.calls->aggregates;
  const Type type = ResultType(aggregate);
  const auto number = static_cast<size_t>(std::ranges::find(lifted, aggregate) - lifted.begin());
  if (number == kMaxColumns) throw TooComplex(kMaxColumns, "aggregates in a query");
  if (number == lifted.size()) lifted.push_back(std::move(aggregate));
  return MakeLifted(LiftedKind::kAggregate, number, type);
}

// Gives each part the operands and clauses of `shared` that matter to it.
Expr LiftParts(AggregateParts split, const LiftedAggregate& shared, const ExprSite& site) {
  std::vector<Expr> results;
  for (LiftedAggregate& part : split.parts) {
    for (const Expr& operand : shared.operands)
      part.operands.push_back(site.context.expansion.Copy(operand));
    part.filter = shared.filter;
    const bool collects = part.kind == AggregateKind::kCollect;
    if (shared.distinct && (collects || IsLinear(part.kind))) part.distinct = true;
    if (collects) part.order.insert(part.order.begin(), shared.order.begin(), shared.order.end());
    results.push_back(Lift(std::move(part), site));
  }
  return SubstituteColumns(std::move(split.result), results);
}

Expr LiftOrdinary(const AggregateFunction& function, const ast::FunctionCall& call, RowOperands row,
                  const ExprSite& site) {
  Parameters& parameters = site.context.parameters;
  LiftedAggregate shared{
      .filter = std::move(row.filter),
      .operands = CoerceArguments(function, call, std::move(row.args), parameters),
      .distinct = IsDistinct(function, call)};
  AggregateParts split = Split(function, call, shared.operands);
  AddOrder(ast::ClausesOf(call).order_by, std::move(row.sort_values), shared, parameters);
  if (shared.distinct) OrderByOperands(shared, call.name.position);
  GuardOperands(shared);
  return LiftParts(std::move(split), shared, site);
}

// The imagined row is compared with each row of the input, before there are groups.
void RequireNoColumns(std::span<const Located> imagined) {
  for (const Located& value : imagined) {
    if (ReadsColumns(value.expr))
      throw NotSupported("a hypothetical row that reads a column", value.position);
  }
}

Expr LiftOrderedSet(const AggregateFunction& function, const ast::FunctionCall& call,
                    const ast::Expr& expr, RowOperands row, const ExprSite& site) {
  std::vector<Located> located = BindDirectArguments(expr, site);
  if (function.input == AggregateInput::kHypothetical) RequireNoColumns(located);
  for (Located& value : row.args) {
    RequireOrdering(value.expr.type, value.position);
    located.push_back(std::move(value));
  }
  std::vector<Expr> args =
      CoerceArguments(function, call, std::move(located), site.context.parameters);
  const std::vector<ast::OrderItem>& items = ast::ClausesOf(call).order_by;

  LiftedAggregate shared{.filter = std::move(row.filter), .operands = args};
  if (function.input == AggregateInput::kOrderedSet) {
    shared.operands = {args.back()};
    shared.order = {{MakeColumn(0, args.back().type), {.descending = items[0].descending}}};
  }
  GuardOperands(shared);
  Expr result = LiftParts(Split(function, call, shared.operands, items), shared, site);
  if (function.finish.empty()) return result;
  args.pop_back();
  args.insert(args.begin(), std::move(result));
  return MakeCall(function.finish, std::move(args));
}

}  // namespace

bool IsAggregate(std::string_view name, const Dialect* dialect) {
  return FindIn(dialect, name) != nullptr;
}

Expr BindAggregate(const ast::FunctionCall& call, const ast::Expr& expr, const ExprSite& site) {
  std::vector<OuterQuery> outer_queries = site.context.outer_queries;
  RowOperands row = BindRowOperands(call, expr, site);
  if (BelongsToOuterQuery(row)) {
    // The columns that it captured need not be grouped there.
    for (size_t i = 0; i < outer_queries.size(); ++i)
      site.context.outer_queries[i].captured = std::move(outer_queries[i].captured);
    return BindInOuterQuery(expr, site.context);
  }
  RequireAllowed("aggregate functions", expr.position, site);
  const AggregateFunction& function = *FindIn(site.context.dialect, call.name.name);
  return ast::ClausesOf(call).within_group
             ? LiftOrderedSet(function, call, expr, std::move(row), site)
             : LiftOrdinary(function, call, std::move(row), site);
}

Expr BindGrouping(const ast::Expr& expr, const ExprSite& site) {
  if (expr.args.size() > kMaxGroupingArguments) {
    throw SqlError(
        SqlState::kTooManyArguments,
        fmt::format("GROUPING must have fewer than {} arguments", kMaxGroupingArguments + 1))
        .At(expr.position);
  }
  LiftedAggregate grouping;
  for (Located& arg : BindExprs(expr.args, RowSite(site, "GROUPING", /*in_aggregate=*/true)))
    grouping.grouping.push_back(CoerceUnknownToText(std::move(arg), site.context.parameters));
  if (ReadsOnlyOuterColumns(grouping.grouping)) return BindInOuterQuery(expr, site.context);
  RequireAllowed("grouping operations", expr.position, site);
  return Lift(std::move(grouping), site);
}

AggregateParts SplitWindowAggregate(const ast::FunctionCall& call, std::vector<Located> args,
                                    const std::optional<Expr>& filter, BindContext& context,
                                    std::span<const LiftedSortKey> window_order) {
  const AggregateFunction& function = *FindIn(context.dialect, call.name.name);
  const ast::CallClauses& clauses = ast::ClausesOf(call);
  const auto refuse = [&](std::string message) {
    throw SqlError(SqlState::kFeatureNotSupported, std::move(message)).At(call.name.position);
  };
  if (clauses.within_group && IsOrderedSet(function))
    refuse("OVER is not supported for ordered-set aggregate " + call.name.name);
  std::vector<Expr> operands = CoerceArguments(function, call, std::move(args), context.parameters);
  const bool is_distinct = IsDistinct(function, call);
  if (is_distinct) {
    for (const Expr& operand : operands) RequireEquality(operand.type, call.name.position);
  }
  if (!clauses.order_by.empty())
    refuse("aggregate ORDER BY is not implemented for window functions");

  const size_t arguments = operands.size();
  if (function.input == AggregateInput::kRowsInSequence) {
    for (const LiftedSortKey& key : window_order) {
      if (key.order.descending)
        refuse(call.name.name + " over a descending order is not supported");
      operands.push_back(key.value);
    }
  }
  AggregateParts split = Split(function, call, operands, {}, operands.size() - arguments);
  for (LiftedAggregate& part : split.parts) {
    part.filter = filter;
    if (!part.order.empty() && function.input != AggregateInput::kRowsInSequence)
      refuse("OVER is not supported for aggregate " + call.name.name);
    part.order.clear();
    part = Inlined(std::move(part), operands);
    if (part.argument) part.argument = context.expansion.Copy(*part.argument);
    part.distinct = is_distinct && (part.kind == AggregateKind::kCollect || IsLinear(part.kind));
    if (!part.distinct) continue;
    for (const Expr& operand : operands) {
      Expr key = context.expansion.Copy(operand);
      part.operands.push_back(filter ? OnlyWhere(*filter, std::move(key)) : std::move(key));
    }
  }
  return split;
}

}  // namespace freshet
