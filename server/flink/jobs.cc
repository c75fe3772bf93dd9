#include "server/flink/jobs.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/history.h"
#include "server/ddl/cut_over.h"
#include "server/ddl/ddl.h"
#include "server/delivery/deliveries.h"
#include "server/flink/binding.h"
#include "server/flink/flink_settings.h"
#include "server/flink/own_sources.h"
#include "server/statement/reading.h"
#include "server/statement/session_state.h"
#include "server/statement/table_locks.h"
#include "sql/catalog/flink_tables.h"
#include "sql/catalog/privileges.h"
#include "sql/plan/explain.h"

namespace freshet {
namespace {

// Each has a thread and a connection for as long as it is listed.
constexpr size_t kFinishedJobsKept = 20;

struct FlinkJob {
  RelationPtr schema;
  std::vector<RelationPtr> sinks;
};

// Those of the catalog's database, oldest first.
std::vector<FlinkJob> FlinkJobsIn(const Catalog& catalog) {
  std::map<RelationId, FlinkJob> by_schema;
  for (const auto& [id, sink] : catalog.relations()) {
    if (sink->kind != RelationKind::kSink || !IsPartOfJob(*sink) || !catalog.Shows(*sink) ||
        sink->dialect == SqlDialect::kKsql)
      continue;
    const RelationPtr schema = catalog.Find("", sink->schema);
    FlinkJob& job = by_schema[schema->id];
    job.schema = schema;
    job.sinks.push_back(sink);
  }
  std::vector<FlinkJob> jobs;
  jobs.reserve(by_schema.size());
  for (auto& [id, job] : by_schema) jobs.push_back(std::move(job));
  return jobs;
}

// A job has the last of these that one of its sinks has.
enum class FlinkJobState : uint8_t { kFinished, kRunning, kRestarting, kFailed };
constexpr std::string_view kFlinkJobStateNames[] = {"FINISHED", "RUNNING", "RESTARTING", "FAILED"};

FlinkJobState StateOfSink(const Relation& sink, const Snapshot& snapshot,
                          const Deliveries& deliveries) {
  const auto is_halted = [&](RelationId id) {
    const auto job = snapshot.jobs->find(id);
    return job != snapshot.jobs->end() && job->second.state == JobState::kHalted;
  };
  const std::set<RelationId> inputs = RelationsRead(sink.plan.value());
  const DeliveryStatus delivery = deliveries.StatusOf(sink.id).value_or(DeliveryStatus());
  if (is_halted(sink.id) || std::ranges::any_of(inputs, is_halted) || delivery.is_halted)
    return FlinkJobState::kFailed;
  if (delivery.is_failing) return FlinkJobState::kRestarting;
  const std::optional<History> history = ReadHistory(*snapshot.version, sink.id);
  const bool owes_changes =
      history && (history->created == 0 || history->last_change > history->since);
  return inputs.empty() && !owes_changes ? FlinkJobState::kFinished : FlinkJobState::kRunning;
}

FlinkJobState StateOfJob(const FlinkJob& job, const StatementContext& context) {
  const SnapshotPtr newest = context.services.coordinator.Current();
  FlinkJobState state = FlinkJobState::kFinished;
  for (const RelationPtr& sink : job.sinks)
    state = std::max(state, StateOfSink(*sink, *newest, context.services.deliveries));
  return state;
}

// It commits on its own, since another session may be doing the same.
void ForgetFinishedJobs(const StatementContext& context) {
  Transaction apart(context.services);
  const StatementContext within = Within(apart, context);
  std::vector<FlinkJob> finished = FlinkJobsIn(*within.view.catalog);
  std::erase_if(finished, [&](const FlinkJob& job) {
    return StateOfJob(job, context) != FlinkJobState::kFinished;
  });
  if (finished.size() < kFinishedJobsKept) return;
  finished.resize(finished.size() - kFinishedJobsKept + 1);
  for (FlinkJob& job : finished) DropRelations({RelationKind::kSink, std::move(job.sinks)}, within);
  try {
    apart.Commit();
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kUndefinedTable) throw;
  }
}

std::string NameOfJob(std::span<const Relation> sinks, const Settings& settings) {
  if (std::string name = PipelineName(settings); !name.empty()) return name;
  return "insert-into_" + absl::StrJoin(sinks, ",", [](std::string* out, const Relation& sink) {
           *out += "default_catalog.default_database." + sink.name;
         });
}

bool LockForJob(const Relation& sink, const StatementContext& context) {
  return LockStoredInputs(sink.plan.value(), context) &&
         (sink.feed.kind != FeedKind::kTableSink ||
          LockForWriting(*context.view.catalog->Find(sink.feed.source), context));
}

}  // namespace

bool StartFlinkJob(std::span<const JobInsert> inserts, const StatementContext& context) {
  std::vector<Relation> sinks;
  for (const JobInsert& insert : inserts) {
    if (!LockForJob(sinks.emplace_back(BindJobInsert(insert, context)), context)) return false;
  }
  // What the plans rule out is refused before anything outside is asked or changed.
  for (Relation trial : sinks) PlanJobInsert(trial, /*is_trial=*/true, context);
  ForgetFinishedJobs(context);

  const std::string name = NameOfJob(sinks, context.session.settings);
  const std::string group = CutOverGroup(context.session.settings);
  OwnSources sources(OwnSources::Reader::kDurable, context);
  for (Relation& sink : sinks) sources.Substitute(sink.plan.value());
  for (Relation& sink : sinks) {
    sources.Place(sink);
    sink.feed.job_name = name;
    std::ranges::copy(RelationsRead(sink.plan.value()), std::back_inserter(sink.depends_on));
    const StatementContext now = context.AfterDdl();
    PlanJobInsert(sink, /*is_trial=*/false, now);
    if (!group.empty()) PrepareCutOver(sink, group, now);
  }
  // All have the group's offsets before any starts, since its sources may report to that group.
  for (Relation& sink : sinks) CreatePlannedSink(std::move(sink), context.AfterDdl());
  context.output.Notice(fmt::format("job {} has started", sources.job_id()));
  return true;
}

std::vector<std::string> ExplainFlinkJob(std::span<const JobInsert> inserts,
                                         const StatementContext& context) {
  std::vector<std::string> lines;
  for (const JobInsert& insert : inserts) {
    Relation sink = BindJobInsert(insert, context);
    PlanJobInsert(sink, /*is_trial=*/true, context);
    lines.push_back("Insert into " + sink.name);
    for (const std::string& line : ExplainPlan(sink.plan.value())) lines.push_back("  " + line);
  }
  return lines;
}

bool StopFlinkJob(const ast::Name& id, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  std::vector<FlinkJob> jobs = FlinkJobsIn(catalog);
  const auto job = std::ranges::find(jobs, id.text,
                                     [](const FlinkJob& each) { return each.schema->feed.job_id; });
  if (job == jobs.end()) {
    throw SqlError(SqlState::kUndefinedObject, fmt::format("job \"{}\" does not exist", id.text))
        .WithHint("SHOW JOBS lists them.")
        .At(id.position);
  }
  if (!Owns(catalog, catalog.viewpoint().role, *job->schema)) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("must be owner of job {}", id.text));
  }
  for (const RelationPtr& sink : job->sinks) {
    if (!LockForDropping(*sink, context)) return false;
  }
  DropRelations({RelationKind::kSink, std::move(job->sinks)}, context);
  return true;
}

std::vector<ListedJob> ListFlinkJobs(const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  std::vector<ListedJob> listed;
  for (const FlinkJob& job : FlinkJobsIn(catalog)) {
    if (!MaySeeStatus(catalog, catalog.viewpoint().role, *job.sinks.front())) continue;
    listed.push_back({job.schema->feed.job_id,
                      job.sinks.front()->feed.job_name,
                      kFlinkJobStateNames[static_cast<size_t>(StateOfJob(job, context))],
                      {std::stoll(job.schema->feed.found.at(kJobStartTime))}});
  }
  return listed;
}

}  // namespace freshet
