#include "server/ksql/listings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "server/ksql/descriptions.h"
#include "server/ksql/objects.h"
#include "server/ksql/session_properties.h"
#include "server/ksql/topics.h"
#include "server/statement/session_state.h"
#include "sql/catalog/privileges.h"
#include "sql/ksql/bind_expr.h"
#include "sql/ksql/bind_query.h"

namespace freshet {
namespace {

// One entry for each row.
struct KsqlListing {
  void Add(std::vector<std::string> row, JsonText entry) {
    rows.push_back(std::move(row));
    entries.push_back(std::move(entry));
  }

  StatementResult Result(size_t width, std::string_view type, std::string_view member) const {
    return ListingResult("SHOW", width, rows, type, member, JsonText::Array(entries));
  }

  TextRows rows;
  std::vector<JsonText> entries;
};

StatementResult ShowKsqlObjects(bool of_tables, bool is_extended, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const auto queries = is_extended ? ListKsqlQueries(catalog) : std::vector<KsqlQuery>();
  KsqlListing listing;
  for (const KsqlObject& object : ListKsqlObjects(catalog)) {
    if (object.is_table != of_tables ||
        !MaySee(catalog, catalog.viewpoint().role, *object.relation))
      continue;
    const std::string key_format(TopicEncodingName(object.topic.key.encoding));
    const std::string value_format(TopicEncodingName(object.topic.value.encoding));
    const bool is_windowed = object.topic.window.kind != KeyWindow::kNone;
    JsonFields entry;
    entry.Add("type", of_tables ? "TABLE" : "STREAM")
        .Add("name", object.name)
        .Add("topic", object.topic.name)
        .Add("keyFormat", key_format)
        .Add("valueFormat", value_format)
        .Add("isWindowed", is_windowed);
    listing.Add(
        {object.name, object.topic.name, key_format, value_format, is_windowed ? "true" : "false",
         object.statement},
        is_extended ? SourceDescriptionJson(object, true, queries, context) : entry.Object());
  }
  if (is_extended) return listing.Result(6, "source_descriptions", "sourceDescriptions");
  const std::string_view kind = of_tables ? "tables" : "streams";
  return listing.Result(5, kind, kind);
}

StatementResult ShowKsqlQueries(bool is_extended, const StatementContext& context) {
  KsqlListing listing;
  for (const KsqlQuery& query : ListKsqlQueries(*context.view.catalog)) {
    listing.Add({query.id, std::string(QueryStatus(query, context)), query.target.name,
                 query.target.topic.name, query.statement},
                (is_extended ? QueryDescriptionJson : RunningQueryJson)(query, context));
  }
  return is_extended ? listing.Result(5, "query_descriptions", "queryDescriptions")
                     : listing.Result(5, "queries", "queries");
}

// Those of Kafka itself, a registry and Kafka Connect.
bool IsInternalTopic(std::string_view name) {
  constexpr std::string_view kNames[] = {
      "__consumer_offsets", "__transaction_state", "_schemas",        "connect-configs",
      "connect-offsets",    "connect-status",      "connect-statuses"};
  return name.starts_with("_confluent") || name.starts_with("__confluent") ||
         std::ranges::count(kNames, name) > 0;
}

StatementResult ShowKafkaTopics(const ast::KsqlShow& show, const StatementContext& context) {
  if (show.is_extended)
    throw SqlError(SqlState::kFeatureNotSupported, "SHOW TOPICS EXTENDED is not supported");
  RequireRightToTopics(*context.view.catalog);
  KsqlListing listing;
  for (const ListedTopic& topic : ListTopics(context)) {
    if (!show.shows_all && IsInternalTopic(topic.name)) continue;
    std::vector<JsonText> replicas;
    replicas.reserve(topic.replicas.size());
    for (const int32_t count : topic.replicas) replicas.push_back({std::to_string(count)});
    listing.Add(
        {topic.name, std::to_string(replicas.size()), replicas.empty() ? "0" : replicas[0].text},
        JsonFields()
            .Add("name", topic.name)
            .Add("replicaInfo", JsonText::Array(replicas))
            .Object());
  }
  return listing.Result(3, "kafka_topics", "topics");
}

StatementResult ShowKsqlTypes(const Catalog& catalog) {
  TextRows rows;
  JsonFields types;
  for (const RecordField& type : ListKsqlTypes(catalog)) {
    rows.push_back({type.name, KsqlTypeName(type.type)});
    types.Add(type.name, SchemaJson(type.type));
  }
  return ListingResult("SHOW", 2, rows, "type_list", "types", types.Object());
}

StatementResult ShowKsqlFunctions() {
  std::map<std::string, std::string> kinds;
  for (const std::string& name : KsqlScalarFunctionNames()) kinds[name] = "SCALAR";
  for (const std::string& name : KsqlAggregateNames()) kinds[name] = "AGGREGATE";
  for (const std::string& name : KsqlTableFunctionNames()) kinds[name] = "TABLE";
  KsqlListing listing;
  for (const auto& [name, kind] : kinds) {
    const std::string category = kind == "SCALAR" ? "OTHER" : kind;
    listing.Add(
        {name, kind},
        JsonFields().Add("name", name).Add("type", kind).Add("category", category).Object());
  }
  return listing.Result(2, "function_names", "functions");
}

StatementResult ShowKsqlProperties(const StatementContext& context) {
  std::vector<std::pair<std::string, std::string>> properties =
      ListKsqlProperties(context.session.settings);
  properties.emplace_back("ksql.service.id", kKsqlServiceId);
  std::ranges::sort(properties);
  KsqlListing listing;
  for (const auto& [name, value] : properties) {
    JsonFields entry;
    entry.Add("name", name).Add("scope", "KSQL").Add("value", JsonText::StringOrNull(value));
    listing.Add({name, value}, entry.Object());
  }
  return listing.Result(2, "properties", "properties");
}

StatementResult ShowKsqlVariables(const SessionState& session) {
  KsqlListing listing;
  for (const auto& [name, value] : session.ksql_variables)
    listing.Add({name, value}, JsonFields().Add("name", name).Add("value", value).Object());
  return listing.Result(2, "variables", "variables");
}

}  // namespace

StatementResult ShowKsql(const ast::KsqlShow& show, const StatementContext& context) {
  using enum ast::KsqlShow::What;
  switch (show.what) {
    case kStreams:
    case kTables:
      return ShowKsqlObjects(show.what == kTables, show.is_extended, context);
    case kQueries:
      return ShowKsqlQueries(show.is_extended, context);
    case kTopics:
      return ShowKafkaTopics(show, context);
    case kTypes:
      return ShowKsqlTypes(*context.view.catalog);
    case kFunctions:
      return ShowKsqlFunctions();
    case kProperties:
      return ShowKsqlProperties(context);
    case kVariables:
      break;
  }
  return ShowKsqlVariables(context.session);
}

}  // namespace freshet
