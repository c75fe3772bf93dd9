#include "sql/binder/bind_ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "sql/binder/bind_expr.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/lookup.h"
#include "sql/binder/maintainable.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

constexpr std::string_view kRowIdColumn = "_row_id";

RelationKind KindOf(ast::ObjectKind kind) {
  switch (kind) {
    case ast::ObjectKind::kSource:
      return RelationKind::kSource;
    case ast::ObjectKind::kView:
      return RelationKind::kView;
    case ast::ObjectKind::kMaterializedView:
      return RelationKind::kMaterializedView;
    case ast::ObjectKind::kSink:
      return RelationKind::kSink;
    case ast::ObjectKind::kIndex:
      return RelationKind::kIndex;
    case ast::ObjectKind::kType:
      return RelationKind::kType;
    case ast::ObjectKind::kSchema:
      return RelationKind::kSchema;
    case ast::ObjectKind::kTable:
      break;
  }
  return RelationKind::kTable;
}

Relation BeginDefinition(const ast::QualifiedName& name, RelationKind kind, BindContext& context) {
  CheckSchemaExists(name);
  if (!name.schema.empty() && name.schema != kPublicSchema) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("permission denied to create \"{}\"", Spelling(name)))
        .WithDetail(fmt::format("Schema \"{}\" belongs to the system.", name.schema));
  }
  context.parameters.Forbid();
  return {.kind = kind, .name = name.name};
}

void AddColumn(Relation& relation, ColumnDefinition column) {
  if (relation.columns.size() == kMaxColumns) {
    throw SqlError(SqlState::kTooManyColumns,
                   fmt::format("tables can have at most {} columns", kMaxColumns));
  }
  if (std::ranges::count(relation.columns, column.name, &ColumnDefinition::name) > 0) {
    throw SqlError(SqlState::kDuplicateColumn,
                   fmt::format("column \"{}\" specified more than once", column.name));
  }
  relation.columns.push_back(std::move(column));
}

Expr BindDefault(const ast::Expr& written, const ColumnDefinition& column, BindContext& context) {
  if (const ast::Expr* name = FindColumnName(written)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot use column reference in DEFAULT expression")
        .At(name->position);
  }
  const Scope no_columns;
  return CoerceToColumn(BindExpr(written, {context, no_columns, "DEFAULT expressions"}), column,
                        "default expression", context.parameters);
}

void AddColumns(Relation& relation, std::span<const ast::ColumnDefinition> columns,
                BindContext& context) {
  for (const ast::ColumnDefinition& written : columns) {
    ColumnDefinition column{written.name.text, ResolveType(written.type), written.not_null};
    if (written.default_value) {
      column.default_value = BindDefault(*written.default_value, column, context);
    }
    relation.layout.types.push_back(column.type);
    AddColumn(relation, std::move(column));
  }
}

void AddPrimaryKey(Relation& table, const ast::Key& key) {
  for (const ast::Name& name : key.columns) {
    const auto column = std::ranges::find(table.columns, name.text, &ColumnDefinition::name);
    if (column == table.columns.end()) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("column \"{}\" named in key does not exist", name.text))
          .At(key.position);
    }
    const auto index = static_cast<uint32_t>(column - table.columns.begin());
    if (std::ranges::count(table.layout.key, index) > 0) {
      throw SqlError(
          SqlState::kDuplicateColumn,
          fmt::format("column \"{}\" appears twice in primary key constraint", name.text))
          .At(key.position);
    }
    column->not_null = true;
    table.layout.key.push_back(index);
  }
}

void AddRowId(Relation& table) {
  table.layout.key = {static_cast<uint32_t>(table.columns.size())};
  table.layout.types.emplace_back(TypeId::kInt64);
  table.columns.push_back({.name = std::string(kRowIdColumn),
                           .type = TypeId::kInt64,
                           .not_null = true,
                           .hidden = true});
}

std::map<std::string, std::string> CollectOptions(std::span<const ast::Option> options) {
  std::map<std::string, std::string> values;
  for (const ast::Option& option : options) {
    if (values.emplace(option.name.text, option.value).second) continue;
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("option \"{}\" specified more than once", option.name.text))
        .At(option.name.position);
  }
  return values;
}

void RequireWord(std::string_view keyword, const ast::Name& written, std::string_view wanted) {
  if (written.text == wanted) return;
  throw NotSupported(fmt::format("{} {}", keyword, FoldToUpper(written.text)), written.position)
      .WithHint("A source reads FORMAT PLAIN ENCODE JSON.");
}

void CheckSinkOptions(std::span<const ast::Option> options) {
  constexpr std::string_view kHint = "A sink takes only connector = 'blackhole'.";
  const auto connector = std::ranges::find_if(
      options, [](const ast::Option& option) { return option.name.text == "connector"; });
  if (connector != options.end() && FoldToLower(connector->value) != "blackhole") {
    throw NotSupported(fmt::format("sink connector \"{}\"", connector->value),
                       connector->name.position)
        .WithHint(std::string(kHint));
  }
  // The list is never empty, so this also refuses one that names no connector.
  for (const ast::Option& option : options) {
    if (option.name.text == "connector") continue;
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("unrecognized sink option \"{}\"", option.name.text))
        .WithHint(std::string(kHint))
        .At(option.name.position);
  }
}

void DefineByQuery(Relation& relation, const ast::Query& written, std::span<const ast::Name> names,
                   BindContext& context) {
  BoundQuery query = BindQuery(written, context);
  if (names.size() > query.column_names.size()) {
    throw SqlError(SqlState::kSyntaxError,
                   relation.kind == RelationKind::kView
                       ? "CREATE VIEW specifies more column names than columns"
                       : "too many column names were specified");
  }
  for (size_t i = 0; i < query.column_names.size(); ++i) {
    ColumnDefinition column{i < names.size() ? names[i].text : query.column_names[i],
                            query.plan.types[i]};
    if (relation.kind == RelationKind::kSink) {
      relation.columns.push_back(std::move(column));  // Nothing reads them by name.
    } else {
      AddColumn(relation, std::move(column));
    }
  }
  if (relation.kind != RelationKind::kView) CheckMaintainable(query.plan, relation.kind);
  relation.plan = std::move(query.plan);
  relation.depends_on.assign(context.relations_read.begin(), context.relations_read.end());
}

SqlError WrongKind(const Relation& relation, RelationKind wanted) {
  return {SqlState::kWrongObjectType,
          fmt::format("\"{}\" is not a {}", relation.name, KindName(wanted))};
}

void CheckDroppable(const Relation& relation, RelationKind kind) {
  if (relation.kind == RelationKind::kSystem) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("permission denied: \"{}\" is a system catalog", relation.name));
  }
  if (relation.kind == kind) return;
  const std::string_view actual = KindName(relation.kind);
  throw WrongKind(relation, kind)
      .WithHint(fmt::format("Use DROP {} to remove a {}.", FoldToUpper(actual), actual));
}

}  // namespace

BoundCreate BindCreate(const ast::CreateTable& create, BindContext& context) {
  Relation table = BeginDefinition(create.name, RelationKind::kTable, context);
  table.layout.arrangement = Arrangement::kKeyed;
  AddColumns(table, create.elements.columns, context);
  if (create.elements.primary_keys.size() > 1) {
    throw SqlError(
        SqlState::kInvalidTableDefinition,
        fmt::format("multiple primary keys for table \"{}\" are not allowed", table.name))
        .At(create.elements.primary_keys[1].position);
  }
  if (create.elements.primary_keys.empty()) {
    AddRowId(table);
  } else {
    AddPrimaryKey(table, create.elements.primary_keys.front());
  }
  return {std::move(table), create.if_not_exists};
}

BoundCreate BindCreate(const ast::CreateSource& create, BindContext& context) {
  Relation source = BeginDefinition(create.name, RelationKind::kSource, context);
  source.layout.arrangement = Arrangement::kSource;
  source.layout.append_only = true;
  AddColumns(source, create.columns, context);
  source.options = CollectOptions(create.options);
  RequireWord("FORMAT", create.format, "plain");
  RequireWord("ENCODE", create.encoding, "json");
  return {std::move(source), create.if_not_exists};
}

BoundCreate BindCreate(const ast::CreateView& create, BindContext& context) {
  const RelationKind kind =
      create.materialized ? RelationKind::kMaterializedView : RelationKind::kView;
  Relation view = BeginDefinition(create.name, kind, context);
  DefineByQuery(view, create.query, create.columns, context);
  view.sql = create.query_text;
  return {std::move(view), create.if_not_exists};
}

BoundCreate BindCreate(const ast::CreateSink& create, BindContext& context) {
  Relation sink = BeginDefinition(create.name, RelationKind::kSink, context);
  DefineByQuery(sink, create.query, {}, context);
  sink.sql = create.query_text;
  sink.options = CollectOptions(create.options);
  CheckSinkOptions(create.options);
  return {std::move(sink), create.if_not_exists};
}

BoundDrop BindDrop(const ast::Drop& drop, const Catalog& catalog) {
  BoundDrop bound{.kind = KindOf(drop.kind), .cascade = drop.cascade};
  for (const ast::QualifiedName& name : drop.names) {
    if (RelationPtr relation = FindRelation(name, catalog)) {
      CheckDroppable(*relation, bound.kind);
      const bool is_repeat = std::ranges::count(bound.relations, relation) > 0;
      if (!is_repeat) bound.relations.push_back(std::move(relation));
    } else if (drop.if_exists) {
      bound.skipped.push_back(name.name);
    } else {
      CheckSchemaExists(name);
      throw SqlError(SqlState::kUndefinedTable,
                     fmt::format("{} \"{}\" does not exist", KindName(bound.kind), name.name));
    }
  }
  return bound;
}

RelationPtr ResolveRelationOfKind(const ast::QualifiedName& name, ast::ObjectKind kind,
                                  const Catalog& catalog) {
  RelationPtr relation = ResolveRelation(name, catalog);
  if (relation->kind != KindOf(kind)) throw WrongKind(*relation, KindOf(kind)).At(name.position);
  return relation;
}

}  // namespace freshet
