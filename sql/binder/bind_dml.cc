#include "sql/binder/bind_dml.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_from.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_with.h"
#include "sql/binder/lookup.h"
#include "sql/binder/nearest_name.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

RelationPtr ResolveTable(const ast::QualifiedName& name, const Catalog& catalog) {
  RelationPtr relation = ResolveRelation(name, catalog);
  if (relation->kind == RelationKind::kTable) return relation;
  if (relation->kind == RelationKind::kView) {
    throw NotSupported("changing rows through a view", name.position);
  }
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot change {} \"{}\"", KindName(relation->kind), relation->name));
}

uint32_t ResolveColumn(const ast::Name& name, const Relation& table) {
  const auto found = std::ranges::find_if(table.columns, [&](const ColumnDefinition& column) {
    return !column.hidden && column.name == name.text;
  });
  if (found != table.columns.end()) return static_cast<uint32_t>(found - table.columns.begin());

  NearestName nearest(name.text);
  for (const ColumnDefinition& column : table.columns) {
    if (!column.hidden) nearest.Consider(column.name, column.name);
  }
  throw SqlError(
      SqlState::kUndefinedColumn,
      fmt::format(R"(column "{}" of relation "{}" does not exist)", name.text, table.name))
      .WithHint(nearest.Hint("column"))
      .At(name.position);
}

Expr DefaultOf(const ColumnDefinition& column, BindContext& context) {
  if (!column.default_value) return MakeNull(column.type);
  if (column.default_value->args.empty()) return *column.default_value;
  return context.expansion.Copy(*column.default_value);
}

Expr BindAssigned(const ast::Expr& value, const ColumnDefinition& column, const ExprSite& site) {
  if (std::holds_alternative<ast::Default>(value.node)) return DefaultOf(column, site.context);
  return CoerceToColumn(BindExpr(value, site), column, "expression", site.context.parameters);
}

// The columns that an INSERT may give values for, in its order.
std::vector<uint32_t> ResolveTargets(const ast::Insert& insert, const Relation& table) {
  std::vector<uint32_t> targets;
  for (const ast::Name& name : insert.columns) {
    const uint32_t column = ResolveColumn(name, table);
    if (std::ranges::count(targets, column) > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name.text))
          .At(name.position);
    }
    targets.push_back(column);
  }
  if (!insert.columns.empty()) return targets;
  for (uint32_t column = 0; column < table.columns.size(); ++column) {
    if (!table.columns[column].hidden) targets.push_back(column);
  }
  return targets;
}

SqlError TooManyValues(size_t position) {
  return SqlError(SqlState::kSyntaxError, "INSERT has more expressions than target columns")
      .At(position);
}

// A bare VALUES list is not typed as a whole: each value is cast straight to its column.
const ast::Values* AsBareValues(const ast::Query& query) {
  const bool is_bare =
      query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return is_bare ? std::get_if<ast::Values>(&query.body) : nullptr;
}

// Like BindInsertedQuery, gives a column for each of the first targets, in that target's type.
Plan BindInsertedValues(const ast::Values& values, const Relation& table,
                        std::span<const uint32_t> targets, BindContext& context) {
  CheckRowLengths(values);
  const std::vector<ast::Expr>& first = values.rows.front();
  if (first.size() > targets.size()) throw TooManyValues(ast::StartOf(first[targets.size()]));
  std::vector<Type> types;
  for (const uint32_t column : targets.first(first.size())) {
    types.push_back(table.columns[column].type);
  }

  const Scope no_columns;
  const ExprSite site{context, no_columns, "VALUES"};
  std::vector<std::vector<Expr>> rows;
  rows.reserve(values.rows.size());
  for (const std::vector<ast::Expr>& written : values.rows) {
    std::vector<Expr>& row = rows.emplace_back();
    row.reserve(written.size());
    for (size_t i = 0; i < written.size(); ++i) {
      row.push_back(BindAssigned(written[i], table.columns[targets[i]], site));
    }
  }
  return MakeValues(std::move(types), std::move(rows));
}

Plan BindInsertedQuery(const ast::Query& query, const Relation& table,
                       std::span<const uint32_t> targets, BindContext& context) {
  Projection projection = BindOpenQuery(query, context);
  std::vector<Located>& outputs = projection.outputs;
  if (outputs.size() > targets.size()) throw TooManyValues(outputs[targets.size()].position);
  std::vector<Expr> exprs;
  exprs.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    exprs.push_back(CoerceToColumn(std::move(outputs[i]), table.columns[targets[i]], "expression",
                                   context.parameters));
  }
  return MakeProject(std::move(projection.input), std::move(exprs));
}

Plan BindInsertedRows(const ast::Insert& insert, const Relation& table,
                      std::span<const uint32_t> targets, BindContext& context) {
  if (!insert.source) return MakeSingleRow();
  const ast::Values* values = AsBareValues(*insert.source);
  if (values != nullptr) return BindInsertedValues(*values, table, targets, context);
  return BindInsertedQuery(*insert.source, table, targets, context);
}

BoundFrom ScanMatchingRows(const Relation& table, const ast::Target& target,
                           const std::optional<ast::Expr>& where, BindContext& context) {
  BoundFrom from{MakeScan(table), Scope::OfRelation(table)};
  if (target.alias) from.scope.Rename({*target.alias});
  BindWhere(where, from, context);
  return from;
}

}  // namespace

BoundInsert BindInsert(const ast::Insert& insert, BindContext& context) {
  WithClause with(insert.with, context);
  RelationPtr table = ResolveTable(insert.target.table, context.catalog);
  const std::vector<uint32_t> targets = ResolveTargets(insert, *table);
  Plan plan = BindInsertedRows(insert, *table, targets, context);
  if (Width(plan) < insert.columns.size()) {
    throw SqlError(SqlState::kSyntaxError, "INSERT has more target columns than expressions")
        .At(insert.columns[Width(plan)].position);
  }

  std::vector<Expr> row;
  for (const ColumnDefinition& column : table->columns) {
    if (!column.hidden) row.push_back(DefaultOf(column, context));
  }
  for (uint32_t i = 0; i < Width(plan); ++i) row[targets[i]] = ColumnOf(plan, i);
  if (row != ColumnsOf(plan)) plan = MakeProject(std::move(plan), std::move(row));
  plan = std::move(with).Wrap(std::move(plan));
  CheckPlanLimits(plan);
  return {std::move(table), std::move(plan)};
}

BoundUpdate BindUpdate(const ast::Update& update, BindContext& context) {
  RelationPtr table = ResolveTable(update.target.table, context.catalog);
  BoundFrom from = ScanMatchingRows(*table, update.target, update.where, context);
  const uint32_t width = Width(from.plan);
  std::vector<Expr> old_and_new = ColumnsOf(from.plan);
  for (uint32_t i = 0; i < width; ++i) old_and_new.push_back(ColumnOf(from.plan, i));

  std::vector<bool> assigned(width);
  for (const ast::Assignment& assignment : update.assignments) {
    const uint32_t column = ResolveColumn(assignment.column, *table);
    if (assigned[column]) {
      throw SqlError(
          SqlState::kSyntaxError,
          fmt::format("multiple assignments to same column \"{}\"", assignment.column.text));
    }
    assigned[column] = true;
    old_and_new[width + column] =
        BindAssigned(assignment.value, table->columns[column], {context, from.scope, "UPDATE"});
  }
  Plan plan = MakeProject(std::move(from.plan), std::move(old_and_new));
  CheckPlanLimits(plan);
  return {std::move(table), std::move(plan)};
}

BoundDelete BindDelete(const ast::Delete& deletion, BindContext& context) {
  RelationPtr table = ResolveTable(deletion.target.table, context.catalog);
  Plan plan = ScanMatchingRows(*table, deletion.target, deletion.where, context).plan;
  CheckPlanLimits(plan);
  return {std::move(table), std::move(plan)};
}

}  // namespace freshet
