#include "server/ksql/queries.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "sql/catalog/job_marks.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

// In a sink's `feed.found`: the id of a source, and ids that each end with a comma.
constexpr const char* kQueryTargetKey = "query.target";
constexpr const char* kQuerySourcesKey = "query.sources";

RelationId ParseRelationId(const std::string& digits) {
  return RelationId{static_cast<uint32_t>(std::stoul(digits))};
}

bool IsIdOfCreate(std::string_view id) {
  return id.starts_with("CSAS_") || id.starts_with("CTAS_");
}

std::string_view WithoutQueryNumber(std::string_view id) {
  return id.substr(0, id.find_last_not_of("0123456789") + 1);
}

KsqlQuery QueryOfSink(const RelationPtr& sink, const Catalog& catalog) {
  KsqlQuery query{.id = sink->name,
                  .statement = sink->sql,
                  .sink = sink,
                  .target = DefinitionOf(*sink),
                  .is_paused = IsPaused(*sink),
                  .target_records = ParseRelationId(sink->feed.found.at(kQueryTargetKey)),
                  .made_target = IsIdOfCreate(sink->name)};
  for (const auto id :
       absl::StrSplit(sink->feed.found.at(kQuerySourcesKey), ',', absl::SkipEmpty())) {
    std::string name = DefinitionOf(*catalog.Find(ParseRelationId(std::string(id)))).name;
    if (std::ranges::count(query.sources, name) == 0) query.sources.push_back(std::move(name));
  }
  return query;
}

}  // namespace

void MarkAsQuery(const KsqlObject& target, std::span<const KsqlObject> sources, Relation& sink) {
  sink.feed.found[kQueryTargetKey] = std::to_string(static_cast<uint32_t>(target.records->id));
  sink.depends_on.insert(sink.depends_on.end(), {target.relation->id, target.records->id});
  std::string& list = sink.feed.found[kQuerySourcesKey];
  for (const KsqlObject& source : sources) {
    list += fmt::format("{},", static_cast<uint32_t>(source.records->id));
    sink.depends_on.insert(sink.depends_on.end(), {source.relation->id, source.records->id});
  }
}

std::vector<KsqlQuery> AllKsqlQueries(const Catalog& catalog) {
  std::vector<KsqlQuery> queries;
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->kind == RelationKind::kSink && relation->dialect == SqlDialect::kKsql &&
        catalog.Shows(*relation))
      queries.push_back(QueryOfSink(relation, catalog));
  }
  return queries;
}

std::vector<KsqlQuery> QueriesWriting(const KsqlObject& target, const Catalog& catalog) {
  std::vector<KsqlQuery> queries = AllKsqlQueries(catalog);
  std::erase_if(queries,
                [&](const KsqlQuery& query) { return query.target_records != target.records->id; });
  return queries;
}

std::vector<KsqlQuery> ListKsqlQueries(const Catalog& catalog) {
  std::vector<KsqlQuery> queries = AllKsqlQueries(catalog);
  std::erase_if(queries, [&](const KsqlQuery& query) {
    return !MaySeeStatus(catalog, catalog.viewpoint().role, *query.sink);
  });
  return queries;
}

KsqlQuery ResolveKsqlQuery(const ast::Name& id, const StatementContext& context) {
  const std::string wanted = absl::AsciiStrToUpper(id.text);
  std::vector<KsqlQuery> queries = ListKsqlQueries(*context.view.catalog);
  if (const auto exact = std::ranges::find(queries, wanted, &KsqlQuery::id); exact != queries.end())
    return *exact;
  const std::string_view stem = WithoutQueryNumber(wanted);
  std::erase_if(queries, [&](const KsqlQuery& query) {
    return !query.made_target || stem == wanted || WithoutQueryNumber(query.id) != stem;
  });
  if (queries.size() != 1) {
    throw SqlError(SqlState::kUndefinedObject, fmt::format("query \"{}\" does not exist", wanted))
        .WithHint("SHOW QUERIES lists them.")
        .At(id.position);
  }
  context.output.Warn(SqlError(
      SqlState::kWarning, fmt::format("there is no query {}, so it is taken for {}, which made {}",
                                      wanted, queries[0].id, queries[0].target.name)));
  return queries[0];
}

}  // namespace freshet
