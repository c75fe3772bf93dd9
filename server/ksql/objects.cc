#include "server/ksql/objects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <memory>
#include <utility>

#include "server/ddl/ddl.h"
#include "server/ddl/feed_ddl.h"
#include "server/ddl/job_control.h"
#include "server/ddl/replace_job.h"
#include "server/flink/own_sources.h"
#include "server/ksql/definitions.h"
#include "server/ksql/queries.h"
#include "server/ksql/topics.h"
#include "server/messages/ksql_formats.h"
#include "server/statement/table_locks.h"
#include "sql/binder/bind_ddl.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/privileges.h"
#include "sql/ksql/bind_query.h"

namespace freshet {
namespace {

// Columns are only ever added after the others.
void KeepColumnComments(const Relation& before, Relation& after) {
  for (size_t place = 0; place < before.columns.size(); ++place)
    after.columns[place].comment = before.columns[place].comment;
}

// What PostgreSQL's catalogs show in place of a query. pg_dump stops at a view without one.
std::string ShownQueryOf(const Relation& records) {
  return std::string(absl::StripSuffix(DefinitionOf(records).statement, ";"));
}

void DefineTableView(const Relation& records, Relation& view) {
  StoreDefinition(DefinitionOf(records), view);
  view.plan = BindTableView(records);
}

RelationPtr ReplaceTableView(const KsqlObject& table, const Relation& records,
                             const StatementContext& context) {
  const auto view = std::make_shared<Relation>(*table.relation);
  if (records.columns.size() == table.records->columns.size()) {
    RestateDefinition(DefinitionOf(records), *view);
  } else {
    DefineTableView(records, *view);
    KeepColumnComments(*table.relation, *view);
    PlanJob(*view, context);
    if (!CanGoOnFrom(*table.relation, *view)) {
      throw SqlError(
          SqlState::kFeatureNotSupported,
          fmt::format("table \"{}\" cannot keep its rows under the new definition", table.name));
    }
  }
  view->sql = ShownQueryOf(records);
  context.transaction.Replace(table.relation, view);
  return context.transaction.catalog()->Find(view->id);
}

}  // namespace

Relation PlaceKsqlRelation(const ast::Name& name, RelationKind kind, const Catalog& catalog) {
  BindContext binding{.catalog = catalog};
  Relation relation = BeginDefinition(
      {.name = PostgresNameOf(name.text), .position = name.position}, kind, binding);
  if (relation.temporary) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "ksqlDB's dialect cannot create anything in a temporary schema");
  }
  RequirePrivilege(catalog, *catalog.Find("", relation.schema), privilege::kCreate);
  if (catalog.Find(relation.schema, relation.name)) absl::AsciiStrToUpper(&relation.name);
  if (const RelationPtr holder = catalog.Find(relation.schema, relation.name)) {
    throw SqlError(SqlState::kDuplicateTable,
                   fmt::format("\"{}\" would have the name of {} \"{}\" in PostgreSQL's dialect",
                               name.text, KindName(holder->kind), holder->name))
        .At(name.position);
  }
  relation.dialect = SqlDialect::kKsql;
  AssignOwner(relation, catalog.viewpoint().role, catalog);
  return relation;
}

void RequireRightToTopics(const Catalog& catalog) {
  if (HasRightsOf(catalog, catalog.viewpoint().role, kUseConnectorsRole)) return;
  throw SqlError(SqlState::kInsufficientPrivilege, "permission denied to use Kafka topics")
      .WithDetail("Only members of pg_use_connectors may choose, list, print or delete topics.");
}

void DefineRecords(const KsqlDefinition& definition, Relation& relation, const Services& services) {
  const KsqlTopic& topic = definition.topic;
  StoreDefinition(definition, relation);
  // What may be secret is left out here, and ApplyKafkaDefaults supplies it at each use.
  relation.options = ClusterOptions({DefaultCluster(services).bootstrap_servers}, topic.name);
  if (UsesRegistry(topic.key.encoding) || UsesRegistry(topic.value.encoding)) {
    const std::string& url = DefaultRegistry(services);
    relation.options[kKsqlRegistryOption] = url.find('@') == std::string::npos ? url : "";
  }
  if (relation.kind == RelationKind::kSink) {
    relation.feed.kind = FeedKind::kMessageSink;
  } else {
    relation.feed.kind = FeedKind::kMessages;
    CompleteRecordSource(relation);
  }
}

void RestateDefinition(const KsqlDefinition& definition, Relation& relation) {
  Relation restated = relation;
  StoreDefinition(definition, restated);
  relation.feed.found = std::move(restated.feed.found);
  if (relation.feed.kind != FeedKind::kNone) relation.options["topic"] = definition.topic.name;
}

KsqlObject CreateKsqlObject(Relation source, const StatementContext& context) {
  const KsqlDefinition definition = DefinitionOf(source);
  if (source.name != PostgresNameOf(definition.name)) {
    context.output.Warn(SqlError(
        SqlState::kWarning,
        fmt::format(R"({} "{}" is called "{}" in PostgreSQL's dialect, where "{}" is taken)",
                    NounOf(definition), definition.name, source.name,
                    PostgresNameOf(definition.name))));
  }
  if (!definition.is_table) {
    const RelationPtr stream = CreateRelation({std::move(source)}, context.AfterDdl());
    return {definition, stream, stream};
  }
  const Catalog& catalog = *context.view.catalog;
  Relation view{
      .kind = RelationKind::kMaterializedView, .schema = source.schema, .name = source.name};
  AssignOwner(view, source.owner, catalog);
  source.grants.reset();
  OwnSources(OwnSources::Reader::kDurable, context).Place(source);
  const RelationPtr records = CreateRelation({std::move(source)}, context.AfterDdl());
  DefineTableView(*records, view);
  view.sql = ShownQueryOf(*records);
  view.depends_on = {records->id};
  return {definition, CreateRelation({std::move(view)}, context.AfterDdl()), records};
}

bool LockKsqlObject(const KsqlObject& object, const StatementContext& context) {
  bool is_current = LockExclusively(*object.records, context);
  is_current &= LockExclusively(*object.relation, context);
  for (const KsqlQuery& query : QueriesWriting(object, *context.view.catalog))
    is_current &= LockExclusively(*query.sink, context);
  return is_current;
}

KsqlObject ReplaceKsqlObject(const KsqlObject& object, const KsqlDefinition& after,
                             const StatementContext& context) {
  const auto source = std::make_shared<Relation>(*object.records);
  DefineRecords(after, *source, context.services);
  KeepColumnComments(*object.records, *source);
  if (after.topic.name != object.topic.name) PrepareUpstream(*source, context);
  context.transaction.Replace(object.records, source);
  const RelationPtr records = context.transaction.catalog()->Find(source->id);
  return {after, object.is_table ? ReplaceTableView(object, *records, context.AfterDdl()) : records,
          records};
}

void RequireKind(const KsqlObject& object, bool is_table, const ast::Name& name) {
  if (object.is_table == is_table) return;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("\"{}\" is a {}, not a {}", object.name, NounOf(object),
                             is_table ? "table" : "stream"))
      .At(name.position);
}

void RefuseIfReadOnly(const KsqlDefinition& object, std::string_view action) {
  if (!object.is_read_only) return;
  throw SqlError(SqlState::kWrongObjectType,
                 fmt::format("cannot {} read-only {} \"{}\"", action, NounOf(object), object.name))
      .WithDetail(fmt::format("That is what CREATE SOURCE {} declares.",
                              object.is_table ? "TABLE" : "STREAM"));
}

}  // namespace freshet
