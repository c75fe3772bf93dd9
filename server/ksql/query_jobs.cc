#include "server/ksql/query_jobs.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "server/ddl/cut_over.h"
#include "server/ddl/ddl.h"
#include "server/ddl/feed_ddl.h"
#include "server/ddl/job_control.h"
#include "server/ddl/replace_job.h"
#include "server/flink/own_sources.h"
#include "server/kafka_sink/ksql_records.h"
#include "server/ksql/objects.h"
#include "server/ksql/session_properties.h"
#include "server/statement/session_state.h"
#include "server/statement/table_locks.h"
#include "sql/catalog/acl.h"
#include "sql/catalog/job_marks.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

// The counter is in the `feed.found` of the database, and commits with the query that moved it.
constexpr const char* kQueryCounterKey = "ksql.next_query";
constexpr uint64_t kQueryCounterLock = 0x7175657279;

constexpr size_t kMaxQueryIdBytes = 200;

std::optional<std::string> ChosenQueryId(const KsqlWithClause& with) {
  if (!with.Has("QUERY_ID")) return std::nullopt;
  std::string id = absl::AsciiStrToUpper(*with.Text("QUERY_ID"));
  const auto is_legal = [](char each) { return absl::ascii_isalnum(each) || each == '_'; };
  if (id.empty() || id.size() > kMaxQueryIdBytes || !std::ranges::all_of(id, is_legal)) {
    throw with.Refusal("QUERY_ID", fmt::format("a QUERY_ID has 1 to {} letters, digits or "
                                               "underscores",
                                               kMaxQueryIdBytes));
  }
  for (const char* reserved : {"CSAS_", "CTAS_", "INSERTQUERY_", "TRANSIENT_"}) {
    if (id.starts_with(reserved))
      throw with.Refusal("QUERY_ID", fmt::format("a QUERY_ID cannot start with {}", reserved));
  }
  return id;
}

// Until the transaction ends no other query gets an id, and its catalog has all that have one.
void LockQueryIds(const StatementContext& context) {
  const LockId lock = RowLock(context.view.catalog->viewpoint().database, kQueryCounterLock);
  context.transaction.locks().Acquire({&lock, 1}, context.cancel);
  context.transaction.Read(/*repeatable=*/false);
}

int64_t DrawQueryNumber(const StatementContext& context) {
  const RelationPtr before =
      context.transaction.catalog()->Find(context.view.catalog->viewpoint().database);
  const auto after = std::make_shared<Relation>(*before);
  std::string& counter = after->feed.found.try_emplace(kQueryCounterKey, "0").first->second;
  const int64_t number = std::stoll(counter);
  counter = std::to_string(number + 1);
  context.transaction.Replace(before, after);
  return number;
}

void RefuseTakenId(const std::string& id, const Catalog& catalog) {
  if (std::ranges::count(AllKsqlQueries(catalog), id, &KsqlQuery::id) == 0) return;
  throw SqlError(SqlState::kDuplicateObject, fmt::format("query \"{}\" already exists", id));
}

// Its schemas may have to be registered anew.
void PrepareAndReplace(const KsqlQuery& running, Relation sink, const StatementContext& context) {
  PrepareUpstream(sink, context);
  context.transaction.Replace(running.sink, std::make_shared<const Relation>(std::move(sink)));
}

void ApplyControl(ast::KsqlControl::Verb verb, const RelationPtr& sink,
                  const StatementContext& context) {
  if (verb == ast::KsqlControl::Verb::kTerminate)
    return DropRelations({RelationKind::kSink, {sink}}, context);
  const bool pauses = verb == ast::KsqlControl::Verb::kPause;
  if (IsPaused(*sink) == pauses) return;
  const auto marked = std::make_shared<Relation>(*sink);
  SetPaused(pauses, *marked);
  context.transaction.Replace(sink, marked);
}

}  // namespace

std::optional<PersistentQuery> BindAndLockQuery(const ast::KsqlSelect& select, bool may_drop_key,
                                                const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  PersistentQuery query = BindPersistentQuery(select, may_drop_key,
                                              KsqlPropertiesOf(context.session.settings), catalog);
  for (const KsqlObject& source : query.sources)
    RequirePrivilege(catalog, *source.relation, privilege::kSelect);
  for (const KsqlObject& source : query.sources) {
    if (!LockForWriting(*source.records, context)) return std::nullopt;
  }
  return query;
}

PlannedQuery::PlannedQuery(const ast::KsqlSelect& select, const PersistentQuery& query,
                           const KsqlDefinition& written, const KsqlWithClause& with,
                           const std::string& statement, const StatementContext& context)
    : sink_{.kind = RelationKind::kSink,
            .name = written.name,
            .sql = statement,
            .plan = query.plan},
      sources_(query.sources),
      chosen_id_(ChosenQueryId(with)) {
  const Catalog& catalog = *context.view.catalog;
  AssignOwner(sink_, catalog.viewpoint().role, catalog);
  DefineRecords(written, sink_, context.services);
  if (select.partition_by.empty() && select.joins.empty()) KeepNullKeys(sink_);
  PlanJob(sink_, context);
  if (const std::optional<std::string> group = with.Text("CUTOVER_GROUP")) {
    RequireRightToTopics(catalog);
    PrepareCutOver(sink_, *group, context);
  } else {
    ChooseStarts(sources_, KsqlPropertiesOf(context.session.settings), sink_);
  }
}

std::string PlannedQuery::StartForCreate(const KsqlObject& target,
                                         const StatementContext& context) && {
  RestateDefinition(target, sink_);
  const std::string name = absl::AsciiStrToUpper(target.name);
  return Start(target, fmt::format("{}_{}", target.is_table ? "CTAS" : "CSAS", name), context);
}

std::string PlannedQuery::StartForInsert(const KsqlObject& target,
                                         const StatementContext& context) && {
  return Start(target, "INSERTQUERY", context);
}

std::string PlannedQuery::Start(const KsqlObject& target, const std::string& id_stem,
                                const StatementContext& context) {
  LockQueryIds(context);
  std::string id =
      chosen_id_ ? *chosen_id_ : fmt::format("{}_{}", id_stem, DrawQueryNumber(context));
  if (chosen_id_) RefuseTakenId(id, *context.AfterDdl().view.catalog);
  sink_.name = sink_.feed.job_name = id;
  MarkAsQuery(target, sources_, sink_);
  OwnSources(OwnSources::Reader::kDurable, context).Place(sink_);
  CreatePlannedSink(std::move(sink_), context.AfterDdl());
  return id;
}

void ReplaceQuery(const KsqlQuery& running, const PersistentQuery& query,
                  const KsqlDefinition& written, const StatementContext& context) {
  RequireOwnership(*context.view.catalog, *running.sink);
  Relation sink = *running.sink;
  sink.sql = written.statement;
  sink.plan = query.plan;
  DefineRecords(written, sink, context.services);
  PlanJob(sink, context);
  if (!CanGoOnFrom(*running.sink, sink)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("the new query cannot go on from the state of {}", running.id))
        .WithDetail(
            "OR REPLACE can add columns and change filters. It cannot change the sources, "
            "grouping, aggregates, windows or joins, or what goes into a join.")
        .WithHint(fmt::format("To start anew, TERMINATE {} first.", running.id));
  }
  PrepareAndReplace(running, std::move(sink), context);
}

void RedirectQuery(const KsqlQuery& running, const KsqlTopic& topic,
                   const StatementContext& context) {
  KsqlDefinition written = running.target;
  written.topic.name = topic.name;
  written.topic.partitions = topic.partitions;
  written.topic.replicas = topic.replicas;
  written.topic.retention_ms = topic.retention_ms;
  Relation sink = *running.sink;
  RestateDefinition(written, sink);
  PrepareAndReplace(running, std::move(sink), context);
}

KsqlStatus ControlQueries(const ast::KsqlControl& control, const StatementContext& context) {
  constexpr std::pair<const char*, const char*> kWords[] = {
      {"terminate", "terminated"}, {"pause", "paused"}, {"resume", "resumed"}};
  const Catalog& catalog = *context.view.catalog;
  const std::vector<KsqlQuery> queries =
      control.query ? std::vector{ResolveKsqlQuery(*control.query, context)}
                    : ListKsqlQueries(catalog);
  for (const KsqlQuery& query : queries) RequireOwnership(catalog, *query.sink);
  for (const KsqlQuery& query : queries)
    context.transaction.locks().OwnTable(query.sink->id, context.cancel);

  const CatalogPtr newest = context.transaction.Read(/*repeatable=*/false).catalog;
  for (const KsqlQuery& query : queries) {
    if (const RelationPtr sink = newest->Find(query.sink->id))
      ApplyControl(control.verb, sink, context.AfterDdl());
  }
  const auto [verb, done] = kWords[static_cast<size_t>(control.verb)];
  return {absl::AsciiStrToUpper(verb),
          fmt::format("{}/{}/execute", verb, control.query ? queries[0].id : "ALL"),
          fmt::format("Query {}.", done)};
}

}  // namespace freshet
