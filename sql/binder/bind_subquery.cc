#include "sql/binder/bind_subquery.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sql/binder/bind_column.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_row.h"
#include "sql/binder/columns.h"
#include "sql/binder/lifted.h"
#include "sql/binder/row_order.h"
#include "sql/binder/same_plan.h"
#include "sql/binder/single_row.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

using Kind = LiftedSubquery::Kind;

struct InnerPlan {
  Plan plan;
  std::vector<Expr> arguments;
  std::vector<std::string> column_names;
};

InnerPlan BindInner(const ast::Query& query, const ExprSite& site) {
  const InnerQuery inner(site);
  BoundQuery bound = BindQuery(query, site.context);
  std::vector<Expr> arguments = inner.Arguments(bound.plan);
  return {std::move(bound.plan), std::move(arguments), std::move(bound.column_names)};
}

// One that is written twice gets one number, so that GROUP BY and DISTINCT can match its calls.
size_t NumberOf(LiftedSubquery subquery, std::vector<LiftedSubquery>& known) {
  const auto is_same = [&subquery](const LiftedSubquery& other) {
    return other.kind == subquery.kind && other.column_name == subquery.column_name &&
           other.test == subquery.test && IsSamePlan(other.plan, subquery.plan);
  };
  const auto same = IsVolatile(subquery.plan) ? known.end() : std::ranges::find_if(known, is_same);
  const auto number = static_cast<size_t>(same - known.begin());
  if (number == known.size()) known.push_back(std::move(subquery));
  return number;
}

Expr Lift(Kind kind, InnerPlan inner, std::optional<Expr> test, size_t position,
          BindContext& context) {
  const Type type = kind == Kind::kScalar ? inner.plan.types.front() : TypeId::kBool;
  LiftedSubquery subquery{kind, std::move(inner.plan), std::move(test), position};
  if (inner.column_names.size() == 1) subquery.column_name = inner.column_names[0];
  const size_t number = NumberOf(std::move(subquery), context.subqueries);
  return MakeLifted(LiftedKind::kSubquery, number, type, std::move(inner.arguments));
}

void RequireOneColumn(const Plan& plan, size_t position) {
  if (Width(plan) == 1) return;
  throw SqlError(SqlState::kSyntaxError, "subquery must return only one column").At(position);
}

// The least of one value is that value.
Plan RequireSingleRow(Plan plan) {
  if (GivesAtMostOneRow(plan)) return plan;
  const Type type = plan.types.front();
  Plan counted =
      MakeAggregate(std::move(plan), {}, {{AggregateKind::kCountRows}, {AggregateKind::kMin, 0}});
  Expr value =
      MakeWhen(MakeCall("single_row", ColumnOf(counted, 0)), MakeCast(ColumnOf(counted, 1), type));
  return MakeProject(std::move(counted), {std::move(value)});
}

Plan CollectRows(Plan plan, size_t position, Parameters& parameters) {
  const bool gives_arrays = plan.types.front().id == TypeId::kArray;
  AggregateCall collect{.kind = AggregateKind::kCollect, .order = ExposeOrder(plan)};
  Plan collected = MakeAggregate(std::move(plan), {}, {std::move(collect)});
  Expr rows = ColumnOf(collected, 0);
  if (gives_arrays) rows = MakeCall("stack_arrays", std::move(rows));
  Expr empty =
      Coerce({MakeConstant(Value::Text("{}", TypeId::kUnknown)), position}, rows.type, parameters);
  Expr array = MakeForm(Form::kCoalesce, {std::move(rows), std::move(empty)});
  return MakeProject(std::move(collected), {std::move(array)});
}

// The comparison that is true where this one is false.
std::optional<std::string_view> Opposite(std::string_view symbol) {
  constexpr std::pair<std::string_view, std::string_view> kPairs[] = {
      {"=", "<>"}, {"<", ">="}, {">", "<="}};
  for (const auto& [first, second] : kPairs) {
    if (symbol == first) return second;
    if (symbol == second) return first;
  }
  return std::nullopt;
}

// x op ALL (query) is NOT (x opposite ANY (query)).
Expr BindQuantified(const ast::Subquery& subquery, const ast::Expr& expr, const ExprSite& site) {
  BindContext& context = site.context;
  InnerPlan inner = BindInner(*subquery.query, site);
  std::vector<Located> left = BindRowFields(expr.args[0], site);
  if (left.size() != Width(inner.plan)) {
    throw SqlError(SqlState::kSyntaxError, left.size() < Width(inner.plan)
                                               ? "subquery has too many columns"
                                               : "subquery has too few columns")
        .At(expr.position);
  }
  std::vector<Located> right;
  for (Located& value : left) {
    right.push_back({ColumnOf(inner.plan, static_cast<uint32_t>(right.size())), expr.position});
    // The comparison has yet to give this one a type, and it is the same for every row.
    if (value.expr.type.id == TypeId::kUnknown) continue;
    const OuterColumn argument{static_cast<uint32_t>(context.outer_queries.size()),
                               static_cast<uint32_t>(inner.arguments.size())};
    inner.arguments.push_back(std::exchange(value.expr, Expr{argument, value.expr.type}));
  }

  Expr test = CompareRows(subquery.symbol, left, right, expr.position, context);
  if (test.type.id != TypeId::kBool) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("row comparison operator must yield type boolean, not type {}",
                               TypeName(test.type)))
        .At(expr.position);
  }
  if (subquery.kind == ast::Subquery::Kind::kAny) {
    return Lift(Kind::kAny, std::move(inner), std::move(test), expr.position, context);
  }
  const std::optional<std::string_view> opposite = Opposite(subquery.symbol);
  test = opposite
             ? CompareRows(*opposite, std::move(left), std::move(right), expr.position, context)
             : MakeNot(std::move(test));
  return MakeNot(Lift(Kind::kAny, std::move(inner), std::move(test), expr.position, context));
}

}  // namespace

Expr BindSubquery(const ast::Subquery& subquery, const ast::Expr& expr, const ExprSite& site) {
  using Written = ast::Subquery::Kind;
  if (subquery.kind == Written::kAny || subquery.kind == Written::kAll) {
    return BindQuantified(subquery, expr, site);
  }
  InnerPlan inner = BindInner(*subquery.query, site);
  if (subquery.kind == Written::kExists) {
    return Lift(Kind::kExists, std::move(inner), std::nullopt, expr.position, site.context);
  }
  RequireOneColumn(inner.plan, expr.position);
  inner.plan = subquery.kind == Written::kArray
                   ? CollectRows(std::move(inner.plan), expr.position, site.context.parameters)
                   : RequireSingleRow(std::move(inner.plan));
  return Lift(Kind::kScalar, std::move(inner), std::nullopt, expr.position, site.context);
}

std::vector<Located> BindRowSubquery(const ast::Query& query, size_t position,
                                     const ExprSite& site) {
  InnerPlan inner = BindInner(query, site);
  const uint32_t width = Width(inner.plan);
  Expr fields = MakeRecord(ColumnsOf(inner.plan));
  inner.plan = RequireSingleRow(MakeProject(std::move(inner.plan), {std::move(fields)}));
  const Expr record = Lift(Kind::kScalar, std::move(inner), std::nullopt, position, site.context);
  std::vector<Located> columns;
  columns.reserve(width);
  for (uint32_t i = 0; i < width; ++i) {
    columns.push_back({MakeField(site.context.expansion.Copy(record), i), position});
  }
  return columns;
}

void RefuseSubqueries(const Expr& expr, std::string_view place, const BindContext& context) {
  const Expr* call = FindLifted(expr, LiftedKind::kSubquery);
  if (call == nullptr) return;
  throw SqlError(SqlState::kFeatureNotSupported, fmt::format("cannot use subquery in {}", place))
      .At(context.subqueries[LiftedNumber(*call, LiftedKind::kSubquery).value_or(0)].position);
}

}  // namespace freshet
