#include "sql/binder/bind_query.h"

#include <fmt/core.h>

#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_locking.h"
#include "sql/binder/bind_select.h"
#include "sql/binder/bind_with.h"
#include "sql/binder/column_name.h"
#include "sql/binder/ordering.h"
#include "sql/binder/outer_rows.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/query_rules.h"
#include "sql/binder/set_operations.h"

namespace freshet {
namespace {

Projection BindValues(const ast::Values& values, size_t position, BindContext& context) {
  CheckRowLengths(values);
  const size_t width = values.rows.front().size();
  CheckOutputCount(width);
  const Scope no_columns;
  const ExprSite site{context, no_columns, "VALUES"};
  std::vector<std::vector<Located>> columns(width);
  for (const std::vector<ast::Expr>& row : values.rows) {
    for (size_t i = 0; i < width; ++i) columns[i].push_back(BindExpr(row[i], site));
  }

  std::vector<std::vector<Expr>> rows(values.rows.size());
  std::vector<Type> types;
  std::vector<std::string> names;
  for (std::vector<Located>& column : columns) {
    std::vector<Expr> cells = CoerceToCommonType(std::move(column), "VALUES", context);
    Type type = cells.front().type;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].type != type) type.modifier = -1;
      rows[i].push_back(std::move(cells[i]));
    }
    types.push_back(type);
    names.push_back(RulesOf(context).numbers_outputs ? NumberedColumnName(names.size())
                                                     : fmt::format("column{}", types.size()));
  }
  return ProjectAll(PlanValues(std::move(types), std::move(rows), context), std::move(names),
                    position);
}

// For VALUES and set operations, whose ORDER BY sees only their outputs.
Projection OrderOutputs(Projection projection, const ast::Query& query, BindContext& context) {
  const bool is_set_operation = std::holds_alternative<ast::SetOperation>(query.body);
  const Scope scope = Scope::OfColumns(is_set_operation ? "" : "*VALUES*", projection.names,
                                       projection.input.types);
  std::vector<SortKey> keys =
      BindSortKeys(query.order_by, projection, {context, scope, "ORDER BY"});
  if (is_set_operation && projection.outputs.size() > projection.names.size()) {
    throw SqlError(SqlState::kFeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
        .WithDetail("Only result column names can be used, not expressions or functions.")
        .WithHint(
            "Add the expression/function to every SELECT, or move the UNION into a FROM clause.")
        .At(projection.outputs[projection.names.size()].position);
  }
  projection.input =
      AttachSubqueries(std::move(projection.input), OutputExpressions(projection), context);
  return SortAndLimit(std::move(projection), std::move(keys), query, scope, context);
}

// Binds a query's body and ordering; std::visit chooses the overload.
struct BodyBinder {
  Projection operator()(const ast::Select& select) const {
    return BindSelect(select, query, context);
  }
  Projection operator()(const ast::Values& values) const {
    return OrderOutputs(BindValues(values, query.position, context), query, context);
  }
  Projection operator()(const ast::SetOperation& chain) const {
    Projection combined = BindSetOperation(chain, chain.operands.size(), query.position, context);
    return OrderOutputs(std::move(combined), query, context);
  }

  const ast::Query& query;
  BindContext& context;
};

}  // namespace

BoundQuery BindQuery(const ast::Query& query, BindContext& context) {
  BoundQuery bound = Close(BindOpenQuery(query, context), context.parameters);
  CheckPlanLimits(bound.plan);
  return bound;
}

Projection BindOpenQuery(const ast::Query& query, BindContext& context) {
  CheckBodyIsLockable(query);
  WithClause with(query.with, context, query.recursive);
  Projection projection = std::visit(BodyBinder{query, context}, query.body);
  projection.input = std::move(with).Wrap(std::move(projection.input));
  FilterOuterRows(projection.input);
  return projection;
}

void CheckRowLengths(const ast::Values& values) {
  for (const std::vector<ast::Expr>& row : values.rows) {
    if (row.size() == values.rows.front().size()) continue;
    throw SqlError(SqlState::kSyntaxError, "VALUES lists must all be the same length")
        .At(ast::StartOf(row.front()));
  }
}

}  // namespace freshet
