#include "sql/binder/write_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_column.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/bind_with.h"
#include "sql/binder/column_name.h"
#include "sql/binder/lookup.h"
#include "sql/binder/nearest_name.h"
#include "sql/binder/plan_subqueries.h"
#include "sql/binder/projection.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"

namespace freshet {
namespace {

class AssignmentBinder {
 public:
  AssignmentBinder(const Relation& table, const ExprSite& site)
      : table_(table), site_(site), assigned_(table.columns.size()) {
    for (size_t i = 0; i < 2 * assigned_.size(); ++i) {
      const auto column = static_cast<uint32_t>(i % assigned_.size());
      result_.old_and_new.push_back(MakeColumn(column, table.columns[column].type));
    }
  }

  void Add(const ast::Assignment& assignment) {
    if (!assignment.further_columns.empty()) {
      AddRow(assignment);
    } else if (std::holds_alternative<ast::Default>(assignment.value.node)) {
      const uint32_t column = Claim(assignment.column);
      NewValue(column) = DefaultOf(table_.columns[column], site_.context);
      if (table_.columns[column].sequence) result_.drawn.push_back(column);
    } else {
      const uint32_t column = Claim(assignment.column);
      Assign(column, BindExpr(assignment.value, site_));
    }
  }

  BoundAssignments Finish() && { return std::move(result_); }

 private:
  Expr& NewValue(uint32_t column) { return result_.old_and_new[assigned_.size() + column]; }

  uint32_t Claim(const ast::Name& name) {
    const uint32_t column = ResolveColumn(name, table_);
    if (assigned_[column]) {
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("multiple assignments to same column \"{}\"", name.text));
    }
    assigned_[column] = true;
    return column;
  }

  void Assign(uint32_t index, Located value) {
    const ColumnDefinition& column = table_.columns[index];
    RefuseIfGenerated(column, "column \"{}\" can only be updated to DEFAULT");
    NewValue(index) = CoerceToColumn(std::move(value), column, "expression", site_.context);
  }

  void AddRow(const ast::Assignment& assignment) {
    const size_t position = assignment.value.position;
    const auto* subquery = std::get_if<ast::Subquery>(&assignment.value.node);
    if (subquery == nullptr || subquery->kind != ast::Subquery::Kind::kScalar)
      throw NotSupported("a source for several columns that is no row or subquery", position);
    std::vector<Located> values = BindRowSubquery(*subquery->query, position, site_);
    if (values.size() != 1 + assignment.further_columns.size()) {
      throw SqlError(SqlState::kSyntaxError, "number of columns does not match number of values")
          .At(position);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      Assign(Claim(i == 0 ? assignment.column : assignment.further_columns[i - 1]),
             std::move(values[i]));
    }
  }

  const Relation& table_;
  const ExprSite& site_;
  std::vector<bool> assigned_;
  BoundAssignments result_;
};

}  // namespace

RelationPtr ResolveTable(const ast::QualifiedName& name, const Catalog& catalog) {
  RelationPtr relation = ResolveRelation(name, catalog);
  RefuseIfFed(*relation, "change");
  if (relation->kind == RelationKind::kTable) return relation;
  if (relation->kind == RelationKind::kView) {
    throw NotSupported("changing rows through a view", name.position);
  }
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot change {} \"{}\"", KindName(relation->kind), relation->name));
}

Scope ScopeOfTarget(const Relation& table, const ast::Target& target) {
  Scope scope = Scope::OfRelation(table);
  if (target.alias) scope.Rename({*target.alias});
  return scope;
}

std::optional<uint32_t> FindColumn(std::string_view name, const Relation& relation) {
  const auto found = std::ranges::find_if(relation.columns, [&](const ColumnDefinition& column) {
    return !column.hidden && column.name == name;
  });
  if (found == relation.columns.end()) return std::nullopt;
  return static_cast<uint32_t>(found - relation.columns.begin());
}

uint32_t ResolveColumn(const ast::Name& name, const Relation& relation) {
  if (const std::optional<uint32_t> found = FindColumn(name.text, relation)) return *found;
  NearestName nearest(name.text);
  for (const ColumnDefinition& column : relation.columns) {
    if (!column.hidden) nearest.Consider(column.name, column.name);
  }
  throw SqlError(
      SqlState::kUndefinedColumn,
      fmt::format(R"(column "{}" of relation "{}" does not exist)", name.text, relation.name))
      .WithHint(nearest.Hint("column"))
      .At(name.position);
}

Expr DefaultOf(const ColumnDefinition& column, BindContext& context) {
  if (!column.default_value) return MakeNull(column.type);
  if (column.default_value->args.empty()) return *column.default_value;
  return context.expansion.Copy(*column.default_value);
}

void RefuseIfGenerated(const ColumnDefinition& column, std::string_view message) {
  const bool is_identity =
      column.sequence && column.sequence->kind == SequenceKind::kIdentityAlways;
  if (!is_identity && !column.generated) return;
  throw SqlError(SqlState::kGeneratedAlways, fmt::format(fmt::runtime(message), column.name))
      .WithDetail(fmt::format(
          "Column \"{}\" is {}.", column.name,
          is_identity ? "an identity column defined as GENERATED ALWAYS" : "a generated column"));
}

BoundAssignments BindAssignments(std::span<const ast::Assignment> assignments,
                                 const Relation& table, const ExprSite& site) {
  AssignmentBinder binder(table, site);
  for (const ast::Assignment& assignment : assignments) binder.Add(assignment);
  return std::move(binder).Finish();
}

Plan ScanWrittenRows(std::vector<Type> types) {
  Relation written{.id = kWrittenRelation,
                   .layout = {.arrangement = Arrangement::kSystem, .types = std::move(types)}};
  written.columns.resize(written.layout.types.size());
  return MakeScan(written);
}

Plan BindUnder(const ast::With& with, BindContext& context, const std::function<Plan()>& bind) {
  WithClause clause(with.tables, context, with.recursive);
  Plan bound = bind();
  Plan plan = std::move(clause).Wrap(std::move(bound));
  CheckPlanLimits(plan);
  return plan;
}

std::optional<BoundQuery> BindReturning(std::span<const ast::SelectItem> items,
                                        const ast::With& with, const Scope& scope,
                                        const std::vector<Type>& types, BindContext& context) {
  if (items.empty()) return std::nullopt;
  BoundQuery query;
  query.plan = BindUnder(with, context, [&] {
    const ExprSite site{context, scope, "RETURNING"};
    std::vector<Expr> outputs;
    for (const ast::SelectItem& item : items) {
      if (const auto* star = std::get_if<ast::Star>(&item.expr.node)) {
        for (ScopeColumn& column : ExpandStar(*star, item.expr.position, site)) {
          outputs.push_back(std::move(column.value));
          query.column_names.push_back(std::move(column.name));
          query.origins.push_back(column.origin);
        }
      } else {
        outputs.push_back(CoerceUnknownToText(BindExpr(item.expr, site), context.parameters));
        query.column_names.push_back(item.alias ? *item.alias : DefaultColumnName(item.expr));
        query.origins.push_back(OriginOf(item.expr, scope));
      }
      CheckOutputCount(outputs.size());
    }
    return PlanProject(ScanWrittenRows(types), std::move(outputs), context);
  });
  return query;
}

}  // namespace freshet
