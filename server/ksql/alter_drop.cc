#include "server/ksql/alter_drop.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/ddl/ddl.h"
#include "server/ksql/definitions.h"
#include "server/ksql/objects.h"
#include "server/ksql/query_jobs.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

void AddColumnsTo(const KsqlObject& object, const ast::KsqlAlter& alter,
                  const StatementContext& context) {
  if (object.is_derived) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("cannot add a column to {} \"{}\", which a query made",
                               NounOf(object), object.name))
        .WithHint("Use CREATE OR REPLACE ... AS, and select the new column last.");
  }
  ReplaceKsqlObject(object, WithAddedColumns(object, alter.added, *context.view.catalog), context);
}

void MoveToTopic(const KsqlObject& object, const std::string& topic, TopicProvider& topics,
                 const StatementContext& context) {
  RequireRightToTopics(*context.view.catalog);
  if (topic == object.topic.name) return;
  KsqlDefinition after = object;
  after.topic.name = topic;
  topics.Provide(after, {}, &object.topic);
  ReplaceKsqlObject(object, after, context);
  for (const KsqlQuery& query : QueriesWriting(object, *context.view.catalog))
    RedirectQuery(query, after.topic, context);
}

// The query that made it, if that still runs. Throws if anything else uses it.
std::vector<RelationPtr> OwnQueryOf(const KsqlObject& object, const Catalog& catalog) {
  std::vector<RelationPtr> own;
  for (const KsqlQuery& query : QueriesWriting(object, catalog)) {
    if (query.made_target) own.push_back(query.sink);
  }
  std::vector<std::string> users;
  for (const RelationPtr& user : catalog.Dependents(object.relation->id)) {
    if (std::ranges::count(own, user) > 0 || user->index.parent == object.relation->id) continue;
    const bool is_query = user->dialect == SqlDialect::kKsql;
    users.push_back(is_query ? "query " + user->name : Describe(*user));
  }
  if (users.empty()) return own;
  throw SqlError(SqlState::kDependentObjectsStillExist,
                 fmt::format("cannot drop {} \"{}\" because it is used by {}", NounOf(object),
                             object.name, absl::StrJoin(users, ", ")))
      .WithHint("Terminate or drop those first.");
}

void CheckMayDeleteTopic(const KsqlObject& object, const Catalog& catalog) {
  RequireRightToTopics(catalog);
  RefuseIfReadOnly(object, "delete the topic of");
  for (const auto& [id, other] : catalog.relations()) {
    if (other->dialect != SqlDialect::kKsql || other->kind != RelationKind::kSource ||
        other == object.records || other->options.at("topic") != object.topic.name)
      continue;
    const KsqlDefinition user = DefinitionOf(*other);
    throw SqlError(
        SqlState::kObjectInUse,
        fmt::format("cannot delete topic \"{}\", which {} uses too", object.topic.name,
                    catalog.Shows(*other) ? fmt::format("{} \"{}\"", NounOf(user), user.name)
                                          : "another database"));
  }
}

}  // namespace

std::optional<KsqlStatus> RunKsqlAlter(const ast::KsqlAlter& alter, const std::string& text,
                                       TopicProvider& topics, const StatementContext& context) {
  const KsqlWithClause with(alter.options, KsqlWithClause::Place::kAlter);
  KsqlObject object = ResolveKsqlObject(alter.name, *context.view.catalog);
  RequireKind(object, alter.is_table, alter.name);
  RequireOwnership(*context.view.catalog, *object.relation);
  RefuseIfReadOnly(object, "alter");
  if (!LockKsqlObject(object, context)) return std::nullopt;
  object.statement += '\n' + text;
  if (const std::optional<std::string> topic = with.Text("KAFKA_TOPIC")) {
    MoveToTopic(object, *topic, topics, context);
  } else {
    AddColumnsTo(object, alter, context);
  }
  return KsqlStatus{
      alter.is_table ? "ALTER TABLE" : "ALTER STREAM",
      fmt::format("{}/`{}`/alter", NounOf(object), object.name),
      fmt::format("{} {} altered.", alter.is_table ? "Table" : "Stream", object.name)};
}

std::optional<KsqlStatus> RunKsqlDrop(const ast::KsqlDrop& drop, TopicProvider& topics,
                                      const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const std::string& name = drop.name.text;
  const char* noun = drop.is_table ? "table" : "stream";
  KsqlStatus status{drop.is_table ? "DROP TABLE" : "DROP STREAM",
                    fmt::format("{}/{}/drop", noun, name)};
  if (drop.if_exists && !FindKsqlObject(name, catalog)) {
    status.message = fmt::format("Source `{}` does not exist.", name);
    return status;
  }
  const KsqlObject object = ResolveKsqlObject(drop.name, catalog);
  RequireKind(object, drop.is_table, drop.name);
  if (!Owns(catalog, catalog.viewpoint().role, *SchemaOf(*object.relation, catalog)))
    RequireOwnership(catalog, *object.relation);
  if (!LockKsqlObject(object, context)) return std::nullopt;

  std::vector<RelationPtr> dropped = OwnQueryOf(object, catalog);
  if (drop.deletes_topic) {
    CheckMayDeleteTopic(object, catalog);
    topics.DeleteAtCommit(object.topic.name);
  }
  dropped.push_back(object.relation);
  DropRelations({object.relation->kind, std::move(dropped)}, context);
  status.message = fmt::format("Source `{}` (topic: {}) was dropped.", name, object.topic.name);
  return status;
}

}  // namespace freshet
