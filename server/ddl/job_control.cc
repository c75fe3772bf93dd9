#include "server/ddl/job_control.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/ddl/cut_over.h"
#include "server/statement/reading.h"
#include "server/transaction/pending_request.h"
#include "sql/catalog/job_marks.h"
#include "sql/catalog/ksql.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/expr/zone_dependence.h"
#include "sql/optimizer/optimizer.h"
#include "sql/plan/expressions.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

constexpr std::chrono::seconds kProgressInterval{5};
constexpr std::chrono::milliseconds kSnapshotCheckInterval{10};

OffsetRange RangeToRead(const Relation& job, const Relation& source,
                        const StatementContext& context) {
  const OffsetRange retained = context.services.connector.Bounds(source, context.cancel);
  if (const std::optional<Offsets> cut = CutOverOf(job, source.id))
    return {.first = RebuildStart(job, source, retained.first, *cut), .end = retained.end};
  if (StartsAtEndOf(source.id, job)) return {.first = retained.end, .end = retained.end};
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

}  // namespace

std::vector<RelationPtr> ScannedSources(const Relation& job, const Catalog& catalog) {
  std::vector<RelationPtr> sources;
  if (!RunsAsJob(job) || !job.plan) return sources;
  for (const RelationId id : RelationsRead(*job.plan)) {
    const RelationPtr input = catalog.Find(id);
    if (input->kind == RelationKind::kSource) sources.push_back(WithReferences(*input, catalog));
  }
  return sources;
}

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
    request.sources.push_back({source, RangeToRead(*relation, *source, context)});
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

}  // namespace freshet
