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
  if (SessionZone() == nullptr || !relation.plan) return;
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

// A job must not scan a captured table before its first snapshot is whole. Returns a version in
// which they all are.
SnapshotPtr AwaitFirstSnapshots(const Relation& job, const StatementContext& context) {
  SnapshotPtr newest = context.services.coordinator.Current();
  auto next_report = context.services.clock.Steady() + kProgressInterval;
  for (const RelationId id : RelationsRead(job.plan.value())) {
    const Relation& input = *context.transaction.catalog()->Find(id);
    for (; !HasRows(*newest, id); newest = context.services.coordinator.Current()) {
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

// A reader retries for ever, as when its schema registry is down. One who waits for it is told.
void AwaitFlush(PendingRequest& flush, std::span<const RelationPtr> sources,
                const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const Clock& clock = context.services.clock;
  std::vector reachable_at(sources.size(), clock.Steady());
  while (!flush.WaitBriefly()) {
    context.cancel.ThrowIfCancelled();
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

}  // namespace

void PlanJob(Relation& relation, const StatementContext& context) {
  NoticeIfZoneMatters(relation, context.output);
  const SnapshotPtr newest = AwaitFirstSnapshots(relation, context);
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
  AwaitFirstSnapshots(*relation, context);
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

}  // namespace freshet
