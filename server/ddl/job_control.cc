#include "server/ddl/job_control.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/meters.h"
#include "server/delivery/deliveries.h"
#include "server/statement/reading.h"
#include "server/transaction/pending_request.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/expr/zone_dependence.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/expressions.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kProgressInterval{5};
constexpr std::chrono::seconds kFlushOutagePatience{10};
constexpr std::chrono::milliseconds kSnapshotCheckInterval{10};

std::vector<RelationPtr> ScannedSources(const Relation& job, const Catalog& catalog) {
  std::vector<RelationPtr> sources;
  if (!RunsAsJob(job) || !job.plan) return sources;
  for (const RelationId id : RelationsRead(*job.plan)) {
    const RelationPtr input = catalog.Find(id);
    if (input->kind == RelationKind::kSource) sources.push_back(WithReferences(*input, catalog));
  }
  return sources;
}

OffsetRange RangeToRead(const Relation& source, const StatementContext& context) {
  const OffsetRange retained = context.services.connector.Bounds(source, context.cancel);
  OffsetRange range{.first = source.start, .end = retained.end};
  int64_t lost = 0;
  for (const auto& [partition, oldest] : retained.first) {
    int64_t& first = range.first[partition];
    if (first >= oldest) continue;
    lost += oldest - first;
    first = oldest;
  }
  if (lost > 0) {
    context.output.Warn(
        SqlError(SqlState::kWarning,
                 fmt::format("source \"{}\" no longer holds its oldest records", source.name))
            .WithDetail(fmt::format("Retention has removed {} offsets since the source's start. "
                                    "Reading begins at the oldest record that is left.",
                                    lost)));
  }
  return range;
}

void ReportProgress(const Relation& relation, const StatementContext& context) {
  const SnapshotPtr snapshot = context.services.coordinator.Current();
  const auto job = snapshot->jobs->find(relation.id);
  if (job == snapshot->jobs->end()) return;
  const std::string message =
      fmt::format("{} \"{}\" has read {} rows so far", KindName(relation.kind), relation.name,
                  job->second.rows_read);
  const Catalog& catalog = *context.view.catalog;
  const bool shows_cause = MaySeeErrors(catalog, catalog.viewpoint().role, relation);
  context.output.Notify(
      pg::Severity::kNotice,
      SqlError(SqlState::kSuccess, message).WithDetail(shows_cause ? job->second.problem : ""));
  context.output.Send();
}

void NoticeIfZoneMatters(const Relation& relation, ClientOutput& output) {
  // Flink's functions carry the zone with them.
  if (SessionZone() == nullptr || !relation.plan || relation.dialect == SqlDialect::kFlink) return;
  bool matters = false;
  ForEachNode(*relation.plan, [&](const Plan& node) {
    for (const Expr* expr : ExpressionsOf(node)) matters = matters || MayDependOnZone(*expr);
  });
  if (!matters) return;
  output.Notify(pg::Severity::kNotice,
                SqlError(SqlState::kSuccess,
                         fmt::format("{} \"{}\" computes in UTC, not in this session's time zone",
                                     KindName(relation.kind), relation.name))
                    .WithHint("Use AT TIME ZONE in its query to name another zone."));
}

// What FLUSH must catch up with for the sake of `relation`.
std::vector<RelationPtr> UpstreamsOf(const Relation& relation, const Catalog& catalog) {
  if (relation.kind != RelationKind::kTable || relation.feed.kind == FeedKind::kNone)
    return ScannedSources(relation, catalog);
  const bool is_captured = relation.feed.kind == FeedKind::kCaptured;
  return {WithReferences(is_captured ? *catalog.Find(relation.feed.source) : relation, catalog)};
}

// The error of a FLUSH names a halted job and quotes its cause.
bool MaySeeAllProblems(const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const SnapshotPtr newest = context.services.coordinator.Current();
  const RelationId role = catalog.viewpoint().role;
  return IsSuperuser(catalog, role) || std::ranges::all_of(*newest->jobs, [&](const auto& job) {
           const RelationPtr relation = catalog.Find(job.first);
           const bool may_have_failed =
               job.second.state != JobState::kLive || (relation && relation->feed.is_sink());
           return !may_have_failed ||
                  (relation != nullptr && MaySeeErrors(catalog, role, *relation));
         });
}

// A job of Flink's stands still while its sink has too much to deliver.
void RefuseIfHeldBack(const StatementContext& context) {
  const SnapshotPtr newest = context.services.coordinator.Current();
  for (const auto& [id, job] : *newest->jobs) {
    const RelationPtr sink = context.view.catalog->Find(id);
    if (sink == nullptr || !IsPartOfJob(*sink) || job.state != JobState::kBehind ||
        job.problem.empty())
      continue;
    const std::optional<DeliveryStatus> delivery = context.services.deliveries.StatusOf(id);
    if (!delivery || !delivery->is_failing) continue;
    throw SqlError(
        SqlState::kObjectNotInPrerequisiteState,
        fmt::format("sink \"{}\" could not deliver: {}", sink->name, delivery->last_error))
        .WithHint("It keeps trying, and its job waits for it.");
  }
}

// A reader retries for ever, as when its schema registry is down. One who waits for it is told.
void AwaitFlush(PendingRequest& flush, std::span<const RelationPtr> sources,
                const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const Clock& clock = context.services.clock;
  std::vector reachable_at(sources.size(), clock.Steady());
  while (!flush.WaitBriefly()) {
    context.cancel.ThrowIfCancelled();
    RefuseIfHeldBack(context);
    Readings readings = context.services.coordinator.ReadMeters();
    for (size_t index = 0; index < sources.size(); ++index) {
      const Relation& source = *sources[index];
      const std::string& outage = readings.sources[source.id].outage;
      if (outage.empty()) reachable_at[index] = clock.Steady();
      if (outage.empty() || clock.Steady() - reachable_at[index] < kFlushOutagePatience) continue;
      const std::string message = MaySeeErrors(catalog, catalog.viewpoint().role, source)
                                      ? fmt::format("{} \"{}\" is unreachable: {}",
                                                    KindName(source.kind), source.name, outage)
                                      : "a source or table is unreachable";
      throw SqlError(SqlState::kConnectionFailure, message)
          .WithHint("Reading goes on by itself when the outage ends.");
    }
  }
}

void FlushOnce(const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  FlushRequest request;
  std::vector<RelationPtr> message_sources;
  for (const auto& [id, relation] : catalog.relations()) {
    if (!catalog.Shows(*relation)) continue;
    for (const RelationPtr& source : UpstreamsOf(*relation, catalog)) {
      if (request.ends.contains(source->id)) continue;
      request.ends[source->id] = context.services.connector.Bounds(*source, context.cancel).end;
      if (source->feed.kind == FeedKind::kMessages) message_sources.push_back(source);
    }
  }
  PendingRequest flush;
  context.services.coordinator.Submit(std::move(request), flush.completion());
  try {
    AwaitFlush(flush, message_sources, context);
    context.services.deliveries.Flush([&](const Relation& sink) { return catalog.Shows(sink); },
                                      context.cancel);
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kObjectNotInPrerequisiteState || MaySeeAllProblems(context))
      throw;
    throw SqlError(error.state(), "a materialized view, sink or table is halted or cannot deliver")
        .WithHint("A superuser can find it in freshet.jobs or freshet.sinks.");
  }
}

// The topics that one of Flink's jobs writes and another reads. A change passes through each at
// most once, unless they form a cycle.
size_t CountRelays(const Catalog& catalog) {
  std::set<std::string> read;
  std::vector<std::string> written;
  for (const auto& [id, relation] : catalog.relations()) {
    const auto topic = relation->options.find("topic");
    if (topic == relation->options.end() || !IsPartOfJob(*relation) || !catalog.Shows(*relation))
      continue;
    if (relation->feed.is_sink()) {
      written.push_back(topic->second);
    } else {
      read.insert(topic->second);
    }
  }
  return std::ranges::count_if(
      read, [&](const std::string& topic) { return std::ranges::count(written, topic) > 0; });
}

}  // namespace

SnapshotPtr AwaitFirstSnapshots(const std::set<RelationId>& inputs,
                                const StatementContext& context) {
  SnapshotPtr newest = context.services.coordinator.Current();
  auto next_report = context.services.clock.Steady() + kProgressInterval;
  for (const RelationId id : inputs) {
    for (; !HasRows(*newest, id); newest = context.services.coordinator.Current()) {
      const Relation& input = *newest->catalog->Find(id);
      if (newest->jobs->at(id).state == JobState::kHalted) {
        throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                       fmt::format("table \"{}\" halted before its snapshot was read", input.name))
            .WithHint("freshet.sources shows why.");
      }
      context.cancel.ThrowIfCancelled();
      std::this_thread::sleep_for(kSnapshotCheckInterval);
      if (context.services.clock.Steady() < next_report) continue;
      context.output.Notice(fmt::format("waiting for the snapshot of table \"{}\"", input.name));
      context.output.Send();
      next_report += kProgressInterval;
    }
  }
  return newest;
}

void PlanJob(Relation& relation, const StatementContext& context) {
  NoticeIfZoneMatters(relation, context.output);
  const SnapshotPtr newest = AwaitFirstSnapshots(RelationsRead(relation.plan.value()), context);
  PlanView(relation, [&](RelationId input) {
    return context.transaction.Rows(*newest, input).EstimateBytes();
  });
}

StartRequest PrepareStart(const RelationPtr& relation, const StatementContext& context) {
  StartRequest request{.relation = relation};
  for (const RelationPtr& source : ScannedSources(*relation, *context.view.catalog)) {
    request.sources.push_back({source, RangeToRead(*source, context)});
  }
  return request;
}

void StartJob(StartRequest request, const StatementContext& context) {
  const RelationPtr relation = request.relation;
  const Clock& clock = context.services.clock;
  AwaitFirstSnapshots(RelationsRead(relation->plan.value()), context);
  PendingRequest start;
  context.services.coordinator.Submit(std::move(request), start.completion());

  auto next_report = clock.Steady() + kProgressInterval;
  while (!start.WaitBriefly()) {
    context.cancel.ThrowIfCancelled();
    if (clock.Steady() < next_report) continue;
    ReportProgress(*relation, context);
    next_report = clock.Steady() + kProgressInterval;
  }
}

void FlushJobs(const StatementContext& context) {
  for (size_t rounds = CountRelays(*context.view.catalog) + 1; rounds > 0; --rounds)
    FlushOnce(context);
}

}  // namespace freshet
