#include "server/ksql/descriptions.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/ddl/job_control.h"
#include "server/ksql/session_properties.h"
#include "server/statement/ksql_results.h"
#include "server/statement/session_state.h"
#include "sql/access/authorize.h"
#include "sql/catalog/privileges.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/bind_query.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/explain.h"

namespace freshet {
namespace {

// A query that runs, or one that a statement would start.
struct ExplainedQuery {
  std::string id;
  std::string statement;
  std::string_view type = "PERSISTENT";
  std::string_view state;
  std::vector<KsqlColumn> columns;
  KeyWindow window = KeyWindow::kNone;
  std::vector<std::string> sources;
  std::vector<std::string> sinks;
  std::vector<std::string> plan;
  std::string error;
};

std::string_view KindOfObject(const KsqlDefinition& object) {
  return object.is_table ? "TABLE" : "STREAM";
}

JsonText FieldsJson(std::span<const KsqlColumn> columns) {
  std::vector<JsonText> fields;
  fields.reserve(columns.size());
  for (const KsqlColumn& column : columns) {
    JsonFields field;
    field.Add("name", column.name).Add("schema", SchemaJson(column.type));
    if (column.role != KsqlColumn::Role::kValue)
      field.Add("type", column.is_key() ? "KEY" : "HEADER");
    if (column.role == KsqlColumn::Role::kHeader) field.Add("headerKey", column.header);
    fields.push_back(field.Object());
  }
  return JsonText::Array(fields);
}

std::string TypeWithRole(const KsqlColumn& column, const KsqlDefinition& object) {
  std::string type = KsqlTypeName(column.type);
  switch (column.role) {
    case KsqlColumn::Role::kKey:
      return type + (object.is_table ? " PRIMARY KEY" : " KEY");
    case KsqlColumn::Role::kHeaders:
      return type + " HEADERS";
    case KsqlColumn::Role::kHeader:
      return fmt::format("{} HEADER('{}')", type, column.header);
    case KsqlColumn::Role::kValue:
      break;
  }
  return type;
}

bool QueryReads(const KsqlQuery& query, const KsqlDefinition& object) {
  return std::ranges::count(query.sources, object.name) > 0;
}

TextRows ExtendedRows(const KsqlObject& object, std::span<const KsqlQuery> queries) {
  const KsqlTopic& topic = object.topic;
  TextRows rows = {{"name", object.name},
                   {"type", std::string(KindOfObject(object))},
                   {"topic", topic.name},
                   {"partitions", std::to_string(topic.partitions)},
                   {"replicas", std::to_string(topic.replicas)},
                   {"key format", std::string(TopicEncodingName(topic.key.encoding))},
                   {"value format", std::string(TopicEncodingName(topic.value.encoding))},
                   {"window", std::string(KeyWindowName(topic.window.kind))},
                   {"timestamp", topic.timestamp_column},
                   {"statement", object.statement}};
  for (const KsqlColumn& column : object.columns)
    rows.push_back({"field", fmt::format("{} {}", column.name, TypeWithRole(column, object))});
  for (const KsqlQuery& query : queries) {
    if (query.target.name == object.name) rows.push_back({"written by", query.id});
    if (QueryReads(query, object)) rows.push_back({"read by", query.id});
  }
  return rows;
}

const JobStatus* JobOfQuery(const KsqlQuery& query, const StatementContext& context) {
  const auto& jobs = *context.view.snapshot->jobs;
  const auto job = jobs.find(query.sink->id);
  return job != jobs.end() ? &job->second : nullptr;
}

ExplainedQuery ExplainRunning(const KsqlQuery& query, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  ExplainedQuery explained{.id = query.id,
                           .statement = query.statement,
                           .state = QueryStatus(query, context),
                           .columns = query.target.columns,
                           .window = query.target.topic.window.kind,
                           .sources = query.sources,
                           .sinks = {query.target.name},
                           .plan = ExplainPlan(query.sink->plan.value())};
  const JobStatus* job = JobOfQuery(query, context);
  if (job != nullptr && !query.is_paused &&
      MaySeeErrors(catalog, catalog.viewpoint().role, *query.sink))
    explained.error = job->problem;
  return explained;
}

Plan PlannedAsJob(Plan plan, const StatementContext& context) {
  Relation job;
  job.kind = RelationKind::kSink;
  job.dialect = SqlDialect::kKsql;
  for (const Type type : plan.types) job.columns.push_back({.type = type});
  job.plan = std::move(plan);
  PlanJob(job, context);
  return std::move(job.plan).value();
}

// Of a ClientQuery or a PersistentQuery.
void TakeBound(const auto& query, const StatementContext& context, ExplainedQuery& explained) {
  RequireRightToRead(query.sources, *context.view.catalog);
  explained.columns = query.columns;
  for (const KsqlObject& source : query.sources) explained.sources.push_back(source.name);
}

ExplainedQuery ExplainStatement(const ast::KsqlStatement& statement,
                                const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const KsqlProperties properties = KsqlPropertiesOf(context.session.settings);
  ExplainedQuery explained{.statement = statement.text};
  if (const auto* select = std::get_if<ast::KsqlSelect>(&statement.node)) {
    const bool is_pull = AsPullQuery(statement) != nullptr;
    ClientQuery query =
        is_pull ? BindPullQuery(*select, catalog) : BindPushQuery(*select, properties, catalog);
    TakeBound(query, context, explained);
    explained.type = is_pull ? "PULL" : "PUSH";
    explained.plan = ExplainPlan(is_pull ? OptimizeQuery(std::move(query.plan), &catalog)
                                         : PlannedAsJob(std::move(query.plan), context));
    return explained;
  }
  const auto* create = std::get_if<ast::KsqlCreate>(&statement.node);
  const auto* insert = std::get_if<ast::KsqlInsertQuery>(&statement.node);
  if (insert == nullptr && (create == nullptr || !create->query))
    throw SqlError(SqlState::kFeatureNotSupported, "cannot explain a statement that has no query");
  PersistentQuery query =
      BindPersistentQuery(insert != nullptr ? insert->query : *create->query,
                          /*may_drop_key=*/create != nullptr, properties, catalog);
  TakeBound(query, context, explained);
  explained.window = query.window.kind;
  explained.sinks = {insert != nullptr ? insert->target.text : create->name.text};
  explained.plan = ExplainPlan(PlannedAsJob(std::move(query.plan), context));
  return explained;
}

JsonText ExplainedJson(const ExplainedQuery& query) {
  std::vector<JsonText> errors;
  if (!query.error.empty()) {
    errors.push_back(JsonFields()
                         .Add("timestamp", 0)
                         .Add("errorMessage", query.error)
                         .Add("type", "UNKNOWN")
                         .Object());
  }
  const std::string plan = absl::StrJoin(query.plan, "\n");
  return JsonFields()
      .Add("id", query.id)
      .Add("statementText", query.statement)
      .Add("windowType", JsonText::StringOrNull(KeyWindowName(query.window)))
      .Add("fields", FieldsJson(query.columns))
      .Add("sources", JsonText::Strings(query.sources))
      .Add("sinks", JsonText::Strings(query.sinks))
      .Add("topology", plan)
      .Add("executionPlan", plan)
      .Add("overriddenProperties", JsonFields().Object())
      .Add("ksqlHostQueryStatus", JsonFields().Object())
      .Add("queryType", query.type)
      .Add("queryErrors", JsonText::Array(errors))
      .Add("tasksMetadata", JsonText::Array())
      .Add("state", JsonText::StringOrNull(query.state))
      .Object();
}

}  // namespace

std::string_view QueryStatus(const KsqlQuery& query, const StatementContext& context) {
  if (query.is_paused) return "PAUSED";
  const JobStatus* job = JobOfQuery(query, context);
  return job != nullptr && job->state == JobState::kHalted ? "ERROR" : "RUNNING";
}

JsonText SchemaJson(Type type) {
  std::vector<KsqlColumn> fields;
  if (type.id == TypeId::kRecord) {
    for (const RecordField& field : RecordFields(type)) fields.push_back({field.name, field.type});
  }
  JsonText member = JsonText::Null();
  if (type.id == TypeId::kArray) member = SchemaJson(ElementType(type));
  if (type.id == TypeId::kMap) member = SchemaJson(MapValueType(type));

  const std::string name = KsqlTypeName(type);
  JsonFields schema;
  schema.Add("type", name.substr(0, name.find_first_of("<(")))
      .Add("fields", type.id == TypeId::kRecord ? FieldsJson(fields) : JsonText::Null())
      .Add("memberSchema", member);
  if (type.id == TypeId::kNumeric && type.modifier >= 0) {
    schema.Add("parameters", JsonFields()
                                 .Add("precision", NumericPrecision(type.modifier))
                                 .Add("scale", NumericScale(type.modifier))
                                 .Object());
  }
  return schema.Object();
}

JsonText RunningQueryJson(const KsqlQuery& query, const StatementContext& context) {
  const std::string_view status = QueryStatus(query, context);
  return JsonFields()
      .Add("queryString", query.statement)
      .Add("sinks", JsonText::Strings({&query.target.name, 1}))
      .Add("sinkKafkaTopics", JsonText::Strings({&query.target.topic.name, 1}))
      .Add("id", query.id)
      .Add("statusCount", JsonFields().Add(status, 1).Object())
      .Add("queryType", "PERSISTENT")
      .Add("state", status)
      .Object();
}

JsonText QueryDescriptionJson(const KsqlQuery& query, const StatementContext& context) {
  return ExplainedJson(ExplainRunning(query, context));
}

JsonText SourceDescriptionJson(const KsqlObject& object, bool is_extended,
                               std::span<const KsqlQuery> all_queries,
                               const StatementContext& context) {
  std::vector<JsonText> readers;
  std::vector<JsonText> writers;
  std::vector<std::string> dependents;
  for (const KsqlQuery& query : all_queries) {
    if (query.target.name == object.name) writers.push_back(RunningQueryJson(query, context));
    if (!QueryReads(query, object)) continue;
    readers.push_back(RunningQueryJson(query, context));
    if (std::ranges::count(dependents, query.target.name) == 0)
      dependents.push_back(query.target.name);
  }
  const KsqlTopic& topic = object.topic;
  return JsonFields()
      .Add("name", object.name)
      .Add("windowType", JsonText::StringOrNull(KeyWindowName(topic.window.kind)))
      .Add("readQueries", JsonText::Array(readers))
      .Add("writeQueries", JsonText::Array(writers))
      .Add("fields", FieldsJson(object.columns))
      .Add("type", KindOfObject(object))
      .Add("timestamp", topic.timestamp_column)
      .Add("statistics", "")
      .Add("errorStats", "")
      .Add("extended", is_extended)
      .Add("keyFormat", TopicEncodingName(topic.key.encoding))
      .Add("valueFormat", TopicEncodingName(topic.value.encoding))
      .Add("topic", topic.name)
      .Add("partitions", topic.partitions)
      .Add("replication", topic.replicas)
      .Add("statement", object.statement)
      .Add("queryOffsetSummaries", JsonText::Array())
      .Add("sourceConstraints", JsonText::Strings(dependents))
      .Add("clusterStatistics", JsonText::Array())
      .Add("clusterErrorStats", JsonText::Array())
      .Object();
}

void RequireRightToRead(std::span<const KsqlObject> sources, const Catalog& catalog) {
  // The weakest lock takes just the rights that reading does, through views too.
  for (const KsqlObject& source : sources)
    RequireRightToLock(*source.relation, LockMode::kAccessShare, catalog);
}

StatementResult DescribeKsqlObject(const ast::KsqlDescribe& describe,
                                   const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const KsqlObject object = ResolveKsqlObject(describe.name, catalog);
  if (!MaySee(catalog, catalog.viewpoint().role, *object.relation))
    RequireRightToRead({&object, 1}, catalog);
  const std::vector<KsqlQuery> queries = ListKsqlQueries(catalog);
  TextRows rows;
  if (describe.is_extended) {
    rows = ExtendedRows(object, queries);
  } else {
    for (const KsqlColumn& column : object.columns)
      rows.push_back({column.name, TypeWithRole(column, object)});
  }
  return ListingResult("DESCRIBE", 2, rows, "sourceDescription", "sourceDescription",
                       SourceDescriptionJson(object, describe.is_extended, queries, context));
}

StatementResult ExplainKsql(const ast::KsqlExplain& explain, const StatementContext& context) {
  const ExplainedQuery query =
      explain.query ? ExplainRunning(ResolveKsqlQuery(*explain.query, context), context)
                    : ExplainStatement(*explain.statement, context);
  TextRows rows;
  rows.reserve(query.plan.size());
  for (const std::string& line : query.plan) rows.push_back({line});
  return ListingResult("EXPLAIN", 1, rows, "queryDescription", "queryDescription",
                       ExplainedJson(query));
}

}  // namespace freshet
