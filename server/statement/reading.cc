#include "server/statement/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "server/connectors/source_scan.h"
#include "server/coordinator/coordinator.h"
#include "server/statement/row_locker.h"
#include "server/statement/statement_environment.h"
#include "server/statement/system_relations.h"
#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/plan/expressions.h"
#include "sql/query/execute.h"
#include "sql/query/point_read.h"

namespace freshet {
namespace {

std::string_view DescribeState(JobState state) {
  switch (state) {
    case JobState::kBackfilling:
      return "is still being filled";
    case JobState::kBehind:
      return "is behind its inputs";
    case JobState::kHalted:
      return "is halted";
    case JobState::kLive:
      break;
  }
  return "may be out of date";
}

void WarnIfIncomplete(const Relation& view, const JobStatus& status, const Catalog& catalog,
                      ClientOutput& output) {
  if (status.state != JobState::kLive || !status.problem.empty()) {
    const bool shows_cause = MaySeeErrors(catalog, catalog.viewpoint().role, view);
    output.Warn(SqlError(SqlState::kWarning, fmt::format("{} \"{}\" {}", KindName(view.kind),
                                                         view.name, DescribeState(status.state)))
                    .WithDetail(shows_cause ? status.problem : ""));
  }
  if (!status.warning.empty()) {
    const bool shows_cause = MaySeeErrors(catalog, catalog.viewpoint().role, view);
    output.Warn(SqlError(SqlState::kWarning,
                         fmt::format("a watermark of materialized view \"{}\" is far in the future",
                                     view.name))
                    .WithDetail(shows_cause ? status.warning : "")
                    .WithHint("Rows after that record are late, and in freshet.late_rows. The "
                              "option watermark.max_ahead sets such a record aside."));
  }
  if (status.rows_set_aside > 0) {
    const std::string_view rows = status.rows_set_aside == 1 ? "row" : "rows";
    output.Warn(SqlError(SqlState::kWarning,
                         fmt::format("materialized view \"{}\" has set aside {} {} with errors",
                                     view.name, status.rows_set_aside, rows))
                    .WithHint("The rows and their causes are in freshet.errors."));
  }
}

void CheckHealth(const Relation& relation, const StatementContext& context) {
  const bool is_view = relation.kind == RelationKind::kMaterializedView;
  if (!is_view && relation.feed.kind == FeedKind::kNone) return;
  const std::map<RelationId, JobStatus>& jobs = *context.view.snapshot->jobs;
  if (const auto job = jobs.find(relation.id); job != jobs.end()) {
    WarnIfIncomplete(relation, job->second, *context.view.catalog, context.output);
  } else if (is_view && context.transaction.keeps_snapshot()) {
    // The snapshot is older than the view, which would seem to be empty.
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("cannot read materialized view \"{}\" in the REPEATABLE READ "
                               "transaction that created it",
                               relation.name));
  }
}

class WrittenScan final : public BatchStream {
 public:
  WrittenScan(const Scan& scan, std::span<const Batch> batches) : scan_(scan), rest_(batches) {}

  std::optional<Batch> Next() override {
    if (rest_.empty()) return std::nullopt;
    return std::exchange(rest_, rest_.subspan(1)).front().Select(scan_.columns);
  }

 private:
  const Scan& scan_;
  std::span<const Batch> rest_;
};

// Owns all that the executor borrows, but for the plan.
class RunningQuery final : public BatchStream {
 public:
  RunningQuery(const Plan& plan, const StatementContext& context, std::vector<Batch> written,
               StoredRows given)
      : written_(std::move(written)),
        services_(context.services),
        output_(context.output),
        view_(context.view),
        context_(context),
        environment_(context),
        parameters_(context.parameters.begin(), context.parameters.end()),
        stored_rows_(std::move(given)) {
    PrepareRowLocks(plan, context);
    for (const RelationId id : RelationsRead(plan)) {
      CheckHealth(*view_.catalog->Find(id), context);
      if (!stored_rows_.contains(id))
        stored_rows_.emplace(id, context.transaction.Rows(*view_.snapshot, id));
    }
    query_ = {
        .stored_rows = [this](RelationId id) { return stored_rows_.at(id); },
        .open_unstored = [this](const Scan& scan) { return OpenUnstored(scan); },
        .eval = {parameters_, context.transaction.start_time(), &environment_},
        .cancel = &context.cancel,
        .budget = &services_.budget,
        .lock_rows = [this](
                         std::span<const RowLocking> lockings,
                         const Batch& rows) { return LockSelectedRows(lockings, rows, context_); },
    };
    rows_ = OpenQuery(plan, query_);
  }

  std::optional<Batch> Next() override {
    query_.cancel->ThrowIfCancelled();
    return rows_->Next();
  }

 private:
  std::unique_ptr<BatchStream> OpenUnstored(const Scan& scan) {
    if (scan.relation == kWrittenRelation) return std::make_unique<WrittenScan>(scan, written_);
    if (scan.layout.arrangement == Arrangement::kSystem) {
      return OpenSystemRelation(scan, environment_.context());
    }
    const auto warn = [this](std::string message) {
      output_.Warn(SqlError(SqlState::kWarning, std::move(message)));
    };
    const Catalog& catalog = *view_.catalog;
    const RelationPtr source = catalog.Find(scan.relation);
    return OpenSourceScan(services_.connector, WithReferences(*source, *view_.catalog), scan,
                          *query_.cancel, warn,
                          MaySeeErrors(catalog, catalog.viewpoint().role, *source));
  }

  std::vector<Batch> written_;
  const Services& services_;
  ClientOutput& output_;
  ReadView view_;
  StatementContext context_;  // Its parameters are not to be read.
  StatementEnvironment environment_;
  std::vector<Value> parameters_;
  StoredRows stored_rows_;
  QueryContext query_;
  std::unique_ptr<BatchStream> rows_;
};

}  // namespace

std::set<RelationId> RelationsRead(const Plan& plan) {
  std::set<RelationId> relations;
  ForEachNode(plan, [&relations](const Plan& node) {
    const auto* scan = std::get_if<Scan>(&node.node);
    if (scan == nullptr || scan->relation == kWrittenRelation) return;
    relations.insert(scan->relation);
    if (scan->index) relations.insert(scan->index->relation);
  });
  return relations;
}

bool AreComplete(std::span<const RelationId> indexes, const Snapshot& snapshot) {
  return std::ranges::all_of(indexes, [&jobs = *snapshot.jobs](RelationId index) {
    const auto job = jobs.find(index);
    return job != jobs.end() && job->second.state == JobState::kLive &&
           job->second.rows_set_aside == 0;
  });
}

std::unique_ptr<BatchStream> OpenRows(const Plan& plan, const StatementContext& context,
                                      std::vector<Batch> written) {
  return std::make_unique<RunningQuery>(plan, context, std::move(written), StoredRows());
}

std::unique_ptr<BatchStream> OpenRowsOver(StoredRows rows, const Plan& plan,
                                          const StatementContext& context) {
  return std::make_unique<RunningQuery>(plan, context, std::vector<Batch>(), std::move(rows));
}

void WarnIfUnhealthy(RelationId relation, const StatementContext& context) {
  CheckHealth(*context.view.catalog->Find(relation), context);
}

std::optional<Batch> TryReadRow(const Plan& plan, RelationId relation,
                                const StatementContext& context) {
  const storage::KeyspaceView rows = context.transaction.Rows(*context.view.snapshot, relation);
  std::optional<Batch> result =
      TryPointRead(plan, rows, {context.parameters, context.transaction.start_time()});
  if (result) CheckHealth(*context.view.catalog->Find(relation), context);
  return result;
}

}  // namespace freshet
