#include "sql/binder/bind_from.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_call.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/lookup.h"
#include "sql/expr/build.h"
#include "sql/parser/errors.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

BoundFrom BindItem(const ast::FromItem& item, bool follows_another, BindContext& context);

BoundFrom FromQuery(std::string name, BoundQuery query) {
  Scope scope = Scope::OfColumns(std::move(name), query.column_names, query.plan.types);
  return {std::move(query.plan), std::move(scope)};
}

CommonTable* FindCommonTable(const ast::QualifiedName& name, BindContext& context) {
  if (!name.schema.empty()) return nullptr;
  const auto found =
      std::find_if(context.common_tables.rbegin(), context.common_tables.rend(),
                   [&](const CommonTable& table) { return table.name == name.name; });
  return found == context.common_tables.rend() ? nullptr : &*found;
}

BoundFrom InlineCommonTable(CommonTable& table, size_t position, BindContext& context) {
  if (++table.uses > 1 && IsVolatile(table.query.plan)) {
    throw NotSupported("a second use of a WITH query that calls a volatile function", position);
  }
  return FromQuery(table.name,
                   {context.expansion.Copy(table.query.plan), table.query.column_names});
}

BoundFrom ReadRelation(const ast::QualifiedName& name, BindContext& context) {
  const RelationPtr relation = ResolveRelation(name, context.catalog);
  if (relation->kind == RelationKind::kSink) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot read from sink \"{}\"", relation->name))
        .WithHint("Create a materialized view of its query, and read that.")
        .At(name.position);
  }
  context.relations_read.insert(relation->id);
  const bool is_inlined = relation->kind == RelationKind::kView && relation->plan;
  return {is_inlined ? context.expansion.Copy(*relation->plan) : MakeScan(*relation),
          Scope::OfRelation(*relation)};
}

BoundFrom CrossJoin(BoundFrom left, BoundFrom right, BindContext& context) {
  left.scope.Append(std::move(right.scope));
  context.expansion.Spend(left.scope.width());
  return {MakeJoin(std::move(left.plan), std::move(right.plan)), std::move(left.scope)};
}

std::vector<ast::Name> CommonColumnNames(const Scope& left, const Scope& right, size_t position) {
  std::vector<ast::Name> names;
  for (const ScopeColumn& column : left.columns()) {
    if (right.HasColumn(column.name)) names.push_back({column.name, position});
  }
  return names;
}

// `side` is "left" or "right".
const Expr& FindUsingColumn(std::span<const ScopeColumn> columns, const ast::Name& name,
                            std::string_view side) {
  const auto matches = std::ranges::count(columns, name.text, &ScopeColumn::name);
  if (matches == 0) {
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("column \"{}\" specified in USING clause does not exist in {} table",
                               name.text, side));
  }
  if (matches > 1) {
    throw SqlError(SqlState::kAmbiguousColumn,
                   fmt::format("common column name \"{}\" appears more than once in {} table",
                               name.text, side));
  }
  return std::ranges::find(columns, name.text, &ScopeColumn::name)->value;
}

// The two are equal in every row, so either serves: one that needs no cast, if there is one.
Expr MergeColumns(const Expr& left, const Expr& right, size_t position) {
  Type type = RequireCommonType(left.type.id, right.type.id, "JOIN/USING", position);
  if (left.type == right.type) type = left.type;
  return MakeCast(left.type != type && right.type == type ? right : left, type);
}

// The first `left_columns` of the scope's columns are those of the join's left side.
void JoinUsing(std::span<const ast::Name> names, size_t left_columns, BoundFrom& joined,
               BindContext& context) {
  const std::span<const ScopeColumn> columns = joined.scope.columns();
  std::vector<ScopeColumn> merged;
  std::vector<Expr> equalities;
  for (const ast::Name& name : names) {
    if (std::ranges::count(merged, name.text, &ScopeColumn::name) > 0) {
      throw SqlError(
          SqlState::kDuplicateColumn,
          fmt::format("column name \"{}\" appears more than once in USING clause", name.text));
    }
    const Expr& left = FindUsingColumn(columns.first(left_columns), name, "left");
    const Expr& right = FindUsingColumn(columns.subspan(left_columns), name, "right");
    merged.push_back({name.text, MergeColumns(left, right, name.position)});
    equalities.push_back(ApplyOperator("=", {left}, {right}, name.position, context.parameters));
  }
  joined.scope.Merge(std::move(merged));
  joined.plan = MakeFilter(std::move(joined.plan), MakeAnd(std::move(equalities)));
}

// Binds one item, without its alias; std::visit chooses the overload.
struct ItemBinder {
  BoundFrom operator()(const ast::NamedTable& table) const {
    CommonTable* common = FindCommonTable(table.name, context);
    if (common != nullptr) return InlineCommonTable(*common, item.position, context);
    return ReadRelation(table.name, context);
  }

  BoundFrom operator()(const ast::DerivedTable& table) const {
    return FromQuery("", BindQuery(*table.query, context));
  }

  BoundFrom operator()(const ast::TableFunction& function) const {
    const ast::Expr* column = FindColumnName(function.call);
    if (column != nullptr && follows_another) {
      throw NotSupported("a lateral reference in a function's argument", column->position);
    }
    const std::string& name = item.alias
                                  ? item.alias->name.text
                                  : std::get<ast::FunctionCall>(function.call.node).name.name;
    return FromQuery(name, {BindTableFunction(function.call, context), {name}});
  }

  BoundFrom operator()(const ast::Join& join) const {
    BoundFrom left = BindItem(*join.left, follows_another, context);
    BoundFrom right = BindItem(*join.right, /*follows_another=*/true, context);
    const size_t left_columns = left.scope.columns().size();
    const std::vector<ast::Name> names =
        join.natural ? CommonColumnNames(left.scope, right.scope, item.position)
                     : join.using_columns;
    BoundFrom joined = CrossJoin(std::move(left), std::move(right), context);
    if (!names.empty()) JoinUsing(names, left_columns, joined, context);
    if (join.on) {
      Expr on = BindCondition(*join.on, "JOIN/ON", {context, joined.scope, "JOIN conditions"});
      joined.plan = MakeFilter(std::move(joined.plan), std::move(on));
    }
    return joined;
  }

  const ast::FromItem& item;
  bool follows_another;
  BindContext& context;
};

BoundFrom BindItem(const ast::FromItem& item, bool follows_another, BindContext& context) {
  BoundFrom bound = std::visit(ItemBinder{item, follows_another, context}, item.node);
  context.expansion.Spend(bound.scope.width());
  if (item.alias) bound.scope.Rename(*item.alias);
  return bound;
}

}  // namespace

BoundFrom BindFrom(std::span<const ast::FromItem> items, BindContext& context) {
  if (items.empty()) return {MakeSingleRow(), Scope()};
  BoundFrom from = BindItem(items.front(), /*follows_another=*/false, context);
  for (const ast::FromItem& item : items.subspan(1)) {
    BoundFrom next = BindItem(item, /*follows_another=*/true, context);
    from = CrossJoin(std::move(from), std::move(next), context);
  }
  return from;
}

void BindWhere(const std::optional<ast::Expr>& where, BoundFrom& from, BindContext& context) {
  if (!where) return;
  Expr predicate = BindCondition(*where, "WHERE", {context, from.scope, "WHERE"});
  from.plan = MakeFilter(std::move(from.plan), std::move(predicate));
}

}  // namespace freshet
