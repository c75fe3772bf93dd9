#include "sql/binder/bind_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_subquery.h"
#include "sql/binder/column_name.h"
#include "sql/binder/lookup.h"
#include "sql/binder/storage_parameters.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/index.h"
#include "sql/catalog/operator_classes.h"
#include "sql/catalog/shown_types.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/print.h"
#include "sql/functions/function.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

// Folded, as are the conditions of a query with which it is compared.
Expr RequireImmutable(Expr expr, std::string_view place, const BindContext& context) {
  RefuseSubqueries(expr, place, context);
  if (VolatilityOf(expr) == Volatility::kImmutable) return FoldConstants(std::move(expr));
  throw SqlError(SqlState::kInvalidObjectDefinition,
                 fmt::format("functions in {} must be marked IMMUTABLE", place));
}

RelationPtr ResolveParent(const ast::QualifiedName& name, const Catalog& catalog) {
  CheckSchemaExists(name, catalog);
  RelationPtr parent = ResolveRelation(name, catalog);
  if (parent->kind == RelationKind::kTable || parent->kind == RelationKind::kMaterializedView)
    return parent;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot create index on relation \"{}\"", parent->name))
      .WithDetail("Only tables and materialized views have indexes.");
}

// Nothing could refuse a view's duplicate row, so its query must rule them out.
void CheckViewIsUnique(const Relation& view, const IndexDefinition& definition) {
  const auto is_indexed = [&](uint32_t column) {
    return std::ranges::count(definition.columns, MakeColumn(column, view.columns[column].type)) >
           0;
  };
  if (view.layout.arrangement == Arrangement::kKeyed &&
      std::ranges::all_of(view.layout.key, is_indexed))
    return;
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("cannot keep these columns of materialized view \"{}\" unique", view.name))
      .WithDetail("Its query does not make them unique, and it changes with its inputs.")
      .WithHint("Create the index without UNIQUE.");
}

Scope ShownScope(Relation parent) {
  for (ColumnDefinition& column : parent.columns) column.type = ShownType(parent, column);
  return Scope::OfRelation(parent);
}

void RefuseConvertedColumns(const Expr& expr, const Relation& parent) {
  for (const uint32_t place : ColumnsRead(expr)) {
    const ColumnDefinition& column = parent.columns[place];
    if (ShownType(parent, column) == column.type) continue;
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("cannot index column \"{}\", which is only shown as jsonb", column.name))
        .WithHint("Create a materialized view of it, and index that.");
  }
}

// A part that is there already gets a number.
void AddNamePart(const std::string& name, std::vector<std::string>& parts) {
  std::string part = name;
  for (size_t number = 1; std::ranges::count(parts, part) > 0; ++number)
    part = name + std::to_string(number);
  parts.push_back(std::move(part));
}

std::string_view CutTo(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  const auto is_inside_character = [&] {
    return (static_cast<uint8_t>(text[bytes]) & 0xC0) == 0x80;
  };
  while (bytes > 0 && is_inside_character()) --bytes;
  return text.substr(0, bytes);
}

}  // namespace

BoundCreate BindCreate(const ast::CreateIndex& create, BindContext& context) {
  context.parameters.Forbid();
  RelationPtr parent = ResolveParent(create.parent, context.catalog);
  if (create.keys.size() + create.included.size() > kMaxIndexColumns) {
    throw SqlError(SqlState::kTooManyColumns,
                   fmt::format("cannot use more than {} columns in an index", kMaxIndexColumns));
  }
  const Scope scope = ShownScope(*parent);
  std::vector<std::string> parent_names;
  for (const ColumnDefinition& column : parent->columns) parent_names.push_back(column.name);

  IndexDefinition definition{.unique = create.unique, .nulls_distinct = create.nulls_distinct};
  std::vector<SortOrder> orders;
  std::vector<std::string> column_names;
  std::vector<std::string> name_parts;
  for (const ast::IndexKey& key : create.keys) {
    const Expr& value =
        definition.columns.emplace_back(BindIndexExpression(key.expr, scope, context));
    RefuseConvertedColumns(value, *parent);
    CheckIndexable(value.type);
    if (orders.size() < create.operator_classes.size()) {
      definition.operator_classes.push_back(
          ChooseOperatorClass(create.operator_classes[orders.size()].text, value.type));
    }
    orders.push_back({key.descending, key.nulls_first.value_or(key.descending)});
    column_names.push_back(ToString(value, parent_names));
    const std::string name = DefaultColumnName(key.expr);
    AddNamePart(name == "?column?" ? "expr" : name, name_parts);
  }
  if (create.where) definition.predicate = BindIndexPredicate(*create.where, scope, context);
  if (definition.predicate) RefuseConvertedColumns(*definition.predicate, *parent);
  if (create.unique) RefuseIfFed(*parent, "create a unique index on");
  if (create.unique && parent->kind != RelationKind::kTable) CheckViewIsUnique(*parent, definition);
  std::vector<uint32_t> included;
  for (const ast::Name& name : create.included) {
    included.push_back(ResolveColumn(name, *parent));
    AddNamePart(name.text, name_parts);
  }

  Relation index =
      LayOutIndex(*parent, std::move(definition), std::move(orders), column_names, included);
  SetStorageParameters(index, create.storage_parameters);
  const auto is_taken = [&](const std::string& name) {
    return context.catalog.Find(parent->schema, name) != nullptr;
  };
  index.name =
      create.name ? create.name->text : MakeUpName(parent->name, name_parts, "idx", is_taken);
  return {.relation = std::move(index),
          .if_not_exists = create.if_not_exists,
          .parent = std::move(parent)};
}

Expr BindIndexExpression(const ast::Expr& written, const Scope& scope, BindContext& context) {
  Expr value = CoerceUnknownToText(BindExpr(written, {context, scope, "index expressions"}),
                                   context.parameters);
  return RequireImmutable(std::move(value), "index expression", context);
}

Expr BindIndexPredicate(const ast::Expr& written, const Scope& scope, BindContext& context) {
  return RequireImmutable(BindCondition(written, "WHERE", {context, scope, "index predicates"}),
                          "index predicate", context);
}

void CheckIndexable(Type type) {
  if (IsComparable(type)) return;
  throw SqlError(
      SqlState::kUndefinedObject,
      fmt::format("data type {} has no default operator class for access method \"btree\"",
                  TypeName(type)));
}

std::string MakeUpName(std::string_view table, std::span<const std::string> columns,
                       std::string_view suffix,
                       const std::function<bool(const std::string&)>& is_taken) {
  std::string middle;
  for (const std::string& column : columns) middle += '_' + column;
  for (size_t number = 0;; ++number) {
    const std::string ending =
        fmt::format("_{}{}", suffix, number > 0 ? std::to_string(number) : "");
    // As in PostgreSQL, the longer of the two parts gives way.
    size_t table_bytes = table.size();
    size_t middle_bytes = middle.size();
    while (table_bytes + middle_bytes + ending.size() > kMaxIdentifierBytes)
      --(table_bytes >= middle_bytes ? table_bytes : middle_bytes);
    std::string name =
        fmt::format("{}{}{}", CutTo(table, table_bytes), CutTo(middle, middle_bytes), ending);
    if (!is_taken(name)) return name;
  }
}

}  // namespace freshet
