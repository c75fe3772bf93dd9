#include "sql/binder/bind_ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/binder/bind_feed.h"
#include "sql/binder/bind_locking.h"
#include "sql/binder/bind_query.h"
#include "sql/binder/bind_sequence.h"
#include "sql/binder/bind_sink.h"
#include "sql/binder/bind_watermark.h"
#include "sql/binder/lookup.h"
#include "sql/binder/maintainable.h"
#include "sql/binder/mentions.h"
#include "sql/binder/query_rules.h"
#include "sql/binder/storage_parameters.h"
#include "sql/binder/table_definer.h"
#include "sql/binder/type_names.h"
#include "sql/binder/view_replacement.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/catalog/temporary.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

void MakeTemporary(Relation& relation, const Catalog& catalog) {
  const std::string& own_schema = catalog.viewpoint().temporary_schema;
  if (relation.schema != kTemporarySchema && relation.schema != own_schema) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   "cannot create relations in temporary schemas of other sessions");
  }
  if (relation.kind == RelationKind::kMaterializedView || relation.kind == RelationKind::kSource ||
      relation.kind == RelationKind::kSink || IsSecretOrConnection(relation.kind)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("a temporary {} is not supported", KindName(relation.kind)));
  }
  relation.schema = own_schema;
  relation.temporary = true;
}

void SetOnCommit(Relation& table, std::optional<ast::OnCommit> on_commit) {
  if (on_commit && !table.temporary) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   "ON COMMIT can only be used on temporary tables");
  }
  if (on_commit == ast::OnCommit::kDrop) table.on_commit = OnCommit::kDrop;
  if (on_commit == ast::OnCommit::kDeleteRows) table.on_commit = OnCommit::kDeleteRows;
}

// A view of something temporary is temporary too.
void InheritLifetime(Relation& view, const ast::QualifiedName& name, const Catalog& catalog) {
  const auto is_temporary = [&](RelationId input) { return catalog.Find(input)->temporary; };
  if (view.temporary || std::ranges::none_of(view.depends_on, is_temporary)) return;
  if (view.kind != RelationKind::kView) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("{}s must not use temporary tables or views", KindName(view.kind)));
  }
  if (!name.schema.empty()) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   "cannot create temporary relation in non-temporary schema");
  }
  view.schema = kTemporarySchema;
  MakeTemporary(view, catalog);
}

void AddPlainColumns(Relation& relation, std::span<const ast::ColumnDefinition> columns,
                     const BindContext& context) {
  for (const ast::ColumnDefinition& column : columns)
    AddColumn(relation, {column.name.text, ResolveType(column.type, context)});
}

std::vector<std::string> CollectLabels(std::span<const ast::Name> written) {
  std::vector<std::string> labels;
  std::set<std::string_view> seen;
  for (const ast::Name& label : written) {
    if (label.text.size() > kMaxIdentifierBytes) {
      throw SqlError(SqlState::kInvalidName, fmt::format("invalid enum label \"{}\"", label.text))
          .WithDetail(fmt::format("A label has at most {} bytes.", kMaxIdentifierBytes));
    }
    if (!seen.insert(label.text).second) {
      throw SqlError(SqlState::kUniqueViolation,
                     fmt::format("enum label \"{}\" is used more than once", label.text))
          .At(label.position);
    }
    labels.push_back(label.text);
  }
  return labels;
}

void AddColumnsOfQuery(Relation& relation, const BoundQuery& query,
                       std::span<const ast::Name> names) {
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
      relation.columns.push_back(std::move(column));  // Only some targets go by their names.
    } else {
      AddColumn(relation, std::move(column));
    }
  }
}

void DefineByQuery(Relation& relation, const ast::Query& written, std::span<const ast::Name> names,
                   BindContext& context) {
  BoundQuery query = BindQuery(written, context);
  AddColumnsOfQuery(relation, query, names);
  RefuseRowLocks(query.plan, relation.kind);
  if (HintsAtSecret(query.plan)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("a hint in a {} cannot hold a secret", KindName(relation.kind)))
        .WithDetail("Anyone may read the text of its query.")
        .WithHint("Declare another table, with LIKE and that option.");
  }
  if (relation.kind != RelationKind::kView) CheckMaintainable(query.plan, KindName(relation.kind));
  relation.plan = std::move(query.plan);
  relation.depends_on.assign(context.relations_read.begin(), context.relations_read.end());
}

std::string WithArticle(RelationKind kind) {
  return fmt::format("{} {}", kind == RelationKind::kIndex ? "an" : "a", KindName(kind));
}

void CheckDroppable(const Relation& relation, RelationKind kind, const Catalog& catalog) {
  RefuseIfSystem(relation);
  if (kind == RelationKind::kTable && IsFlinkTable(relation)) return;
  if (relation.kind != kind && !(kind == RelationKind::kSource && PassesForSource(relation))) {
    throw WrongKind(relation, kind)
        .WithHint(fmt::format("Use DROP {} to remove {}.", FoldToUpper(KindName(relation.kind)),
                              WithArticle(relation.kind)));
  }
  if (!relation.index.is_constraint) return;
  const std::string& table = catalog.Find(relation.index.parent)->name;
  throw SqlError(
      SqlState::kDependentObjectsStillExist,
      fmt::format("cannot drop index {0} because constraint {0} on table {1} requires it",
                  relation.name, table))
      .WithHint("Use ALTER TABLE ... DROP CONSTRAINT instead.");
}

RelationPtr FindDropped(const ast::QualifiedName& name, RelationKind kind, const Catalog& catalog) {
  if (kind != RelationKind::kSchema) return FindRelation(name, catalog);
  if (!IsSystemSchema(name.name)) return catalog.Find("", name.name);
  throw SqlError(SqlState::kDependentObjectsStillExist,
                 fmt::format("cannot drop schema {} because it is required by the database system",
                             name.name));
}

SqlState StateWhenMissing(RelationKind kind) {
  if (kind == RelationKind::kSchema) return SqlState::kInvalidSchemaName;
  if (kind == RelationKind::kIndex || kind == RelationKind::kType || IsSecretOrConnection(kind))
    return SqlState::kUndefinedObject;
  return SqlState::kUndefinedTable;
}

}  // namespace

Relation BeginDefinition(const ast::QualifiedName& name, RelationKind kind, BindContext& context) {
  if (!IsTemporarySchema(name.schema)) CheckSchemaExists(name, context.catalog);
  const std::optional<std::string> schema =
      name.schema.empty() ? CurrentSchema(context.catalog) : name.schema;
  if (!schema) {
    throw SqlError(SqlState::kInvalidSchemaName, "no schema has been selected to create in")
        .At(name.position);
  }
  if (IsSystemSchema(*schema)) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("permission denied to create \"{}.{}\"", *schema, name.name))
        .WithDetail(fmt::format("Schema \"{}\" belongs to the system.", *schema));
  }
  // The rows of CREATE TABLE AS are the only part of a definition that is run at once.
  if (kind != RelationKind::kTable) context.parameters.Forbid();
  Relation relation{.kind = kind, .schema = *schema, .name = name.name};
  if (IsTemporarySchema(*schema)) MakeTemporary(relation, context.catalog);
  return relation;
}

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
    case ast::ObjectKind::kSequence:
      return RelationKind::kSequence;
    case ast::ObjectKind::kSchema:
      return RelationKind::kSchema;
    case ast::ObjectKind::kSecret:
      return RelationKind::kSecret;
    case ast::ObjectKind::kConnection:
      return RelationKind::kConnection;
    case ast::ObjectKind::kTable:
      break;
  }
  return RelationKind::kTable;
}

SqlError WrongKind(const Relation& relation, RelationKind wanted) {
  return {SqlState::kWrongObjectType,
          fmt::format("\"{}\" is not {}", relation.name, WithArticle(wanted))};
}

void RefuseIfSystem(const Relation& relation) {
  if (relation.kind != RelationKind::kSystem) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 fmt::format("permission denied: \"{}\" is a system catalog", relation.name));
}

BoundCreate BindCreate(const ast::CreateTable& create, BindContext& context) {
  context.parameters.Forbid();
  BoundCreate bound{BeginDefinition(create.name, RelationKind::kTable, context),
                    create.if_not_exists};
  SetOnCommit(bound.relation, create.on_commit);
  bound.relation.layout.append_only = create.append_only;
  if (bound.relation.on_commit == OnCommit::kDeleteRows)
    RefuseIfAppendOnly(bound.relation, "empty at each commit");
  std::vector<ast::Option> parameters = create.storage_parameters;
  std::erase_if(parameters, [](const auto& option) { return IsWatermarkOption(option.name.text); });
  SetStorageParameters(bound.relation, parameters);
  bound.relation.unlogged = create.unlogged;
  TableDefiner(bound.relation, bound.indexes, context).Create(create.elements);
  BindWatermark(create.elements.watermark, create.storage_parameters, bound.relation, context);
  AddColumnSequences(bound.relation, create.elements, bound.sequences, context);
  return bound;
}

BoundCreateAs BindCreate(const ast::CreateTableAs& create, BindContext& context) {
  Relation table = BeginDefinition(create.name, RelationKind::kTable, context);
  BoundQuery query = BindQuery(create.query, context);
  AddColumnsOfQuery(table, query, create.columns);
  SetOnCommit(table, create.on_commit);
  SetStorageParameters(table, create.storage_parameters);
  table.unlogged = create.unlogged;
  AddRowId(table);
  BoundCreateAs bound{{std::move(table), create.if_not_exists}};
  if (create.with_data) bound.rows = std::move(query.plan);
  return bound;
}

BoundCreate BindCreate(const ast::CreateType& create, BindContext& context) {
  Relation type = BeginDefinition(create.name, RelationKind::kType, context);
  if (create.is_enum) {
    type.type = EnumType(CollectLabels(create.labels), {type.name});
    return {std::move(type)};
  }
  AddPlainColumns(type, create.fields, context);
  std::vector<RecordField> fields;
  fields.reserve(type.columns.size());
  for (const ColumnDefinition& column : type.columns) fields.push_back({column.name, column.type});
  type.type = RecordType(std::move(fields), {type.name});
  return {std::move(type)};
}

void CheckSchemaName(const std::string& name) {
  if (!name.starts_with("pg_")) return;
  throw SqlError(SqlState::kReservedName, fmt::format("unacceptable schema name \"{}\"", name))
      .WithDetail("Names that begin with pg_ belong to the system.");
}

BoundCreate BindCreate(const ast::CreateSchema& create, const Catalog& catalog) {
  Relation schema{.kind = RelationKind::kSchema,
                  .schema = "",
                  .name = create.name.text,
                  .owner = catalog.viewpoint().role};
  if (create.owner && !create.owner->text.empty()) {
    const RelationPtr owner = catalog.FindRole(create.owner->text);
    if (owner == nullptr) {
      throw SqlError(SqlState::kUndefinedObject,
                     fmt::format("role \"{}\" does not exist", create.owner->text));
    }
    schema.owner = owner->id;
  }
  if (schema.name.empty()) schema.name = RoleName(catalog, schema.owner);
  CheckSchemaName(schema.name);
  return {std::move(schema), create.if_not_exists};
}

BoundCreate BindCreate(const ast::CreateSequence& create, BindContext& context) {
  Relation sequence = BeginDefinition(create.name, RelationKind::kSequence, context);
  sequence.unlogged = create.unlogged;
  DefineSequence(sequence, create.options, context);
  return {std::move(sequence), create.if_not_exists};
}

BoundCreate BindCreate(const ast::CreateView& create, BindContext& context) {
  const RelationKind kind =
      create.materialized ? RelationKind::kMaterializedView : RelationKind::kView;
  Relation view = BeginDefinition(create.name, kind, context);
  DefineByQuery(view, create.query, create.columns, context);
  InheritLifetime(view, create.name, context.catalog);
  SetStorageParameters(view, create.storage_parameters);
  if (create.emits_on_close) view.timing.emission = Emission::kOnClose;
  view.sql = create.query_text;
  view.dialect = RulesOf(context).syntax;
  view.mentions = FindMentions(view.sql, view.dialect, context.catalog);
  BoundCreate bound{std::move(view), create.if_not_exists};
  if (create.or_replace) FindReplacedView(bound, context.catalog);
  return bound;
}

BoundCreate BindCreate(const ast::CreateSink& create, BindContext& context) {
  Relation sink = BeginDefinition(create.name, RelationKind::kSink, context);
  DefineByQuery(sink, create.query, {}, context);
  InheritLifetime(sink, create.name, context.catalog);
  if (create.emits_on_close) sink.timing.emission = Emission::kOnClose;
  sink.sql = create.query_text;
  sink.dialect = RulesOf(context).syntax;
  sink.mentions = FindMentions(sink.sql, sink.dialect, context.catalog);
  BindSinkTarget(*create.feed, sink, context);
  return {std::move(sink), create.if_not_exists};
}

BoundDrop BindDrop(const ast::Drop& drop, const Catalog& catalog) {
  BoundDrop bound{.kind = KindOf(drop.kind), .cascade = drop.cascade};
  for (const ast::QualifiedName& name : drop.names) {
    if (RelationPtr relation = FindDropped(name, bound.kind, catalog)) {
      CheckDroppable(*relation, bound.kind, catalog);
      const bool is_repeat = std::ranges::count(bound.relations, relation) > 0;
      if (!is_repeat) bound.relations.push_back(std::move(relation));
    } else if (drop.if_exists) {
      bound.skipped.push_back(name.name);
    } else {
      CheckSchemaExists(name, catalog);
      throw SqlError(StateWhenMissing(bound.kind),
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
