#include "server/subscription/subscribe.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/ddl/job_control.h"
#include "server/flink/flink_settings.h"
#include "server/statement/past.h"
#include "server/statement/session_state.h"
#include "server/subscription/live_rows.h"
#include "server/subscription/topic_subscription.h"
#include "sql/optimizer/optimizer.h"
#include "sql/parser/dialect_switch.h"
#include "sql/plan/expressions.h"
#include "sql/query/execute.h"
#include "sql/query/keyed_rows.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

// The job of a query. It has its stored inputs keep their changes too, since the query can be
// resumed only from their past.
class QueryJob {
 public:
  QueryJob(const Relation& job, Coordinator& coordinator) : id_(job.id), coordinator_(coordinator) {
    for (const RelationId input : RelationsRead(job.plan.value()))
      inputs_.emplace_back(coordinator.watches(), input, [] {});
  }
  ~QueryJob() { coordinator_.Abandon(id_); }
  QueryJob(const QueryJob&) = delete;
  QueryJob& operator=(const QueryJob&) = delete;

  // From now on they keep only what any watched relation does.
  void ReleasePast() {
    for (Watch& input : inputs_) input.KeepAfter(LastEpochAt(kLastTimestamp));
  }

 private:
  RelationId id_;
  Coordinator& coordinator_;
  std::list<Watch> inputs_;
};

// A plan over committed rows, computed in UTC as a job would. It needs no transaction.
class CommittedQuery final : public BatchStream {
 public:
  CommittedQuery(Plan plan, const std::function<StoredRows(ChangeUndoer&)>& read,
                 const StatementContext& context)
      : plan_(std::move(plan)),
        undoer_(context.services.budget, context.services.scratch, context.cancel),
        stored_(read(undoer_)),
        query_{.stored_rows = [this](RelationId id) { return stored_.at(id); },
               .cancel = &context.cancel,
               .budget = &context.services.budget} {}

  std::optional<Batch> Next() override {
    const ZoneScope utc;
    query_.cancel->ThrowIfCancelled();
    if (!rows_) rows_ = OpenQuery(plan_, query_);
    return rows_->Next();
  }

 private:
  Plan plan_;
  ChangeUndoer undoer_;
  StoredRows stored_;
  QueryContext query_;
  std::unique_ptr<BatchStream> rows_;
};

// The snapshot of a relation that is stored by key. A thousand subscribers may each pause in the
// middle of one, so its batches are small.
class KeyedSnapshot final : public BatchStream {
 public:
  KeyedSnapshot(RelationPtr relation, std::vector<uint32_t> columns, int64_t timestamp,
                const Snapshot& snapshot, const StatementContext& context)
      : relation_(std::move(relation)),
        columns_(std::move(columns)),
        undoer_(context.services.budget, context.services.scratch, context.cancel),
        cursor_(
            undoer_.RowsAsOf(*relation_, LastEpochAt(timestamp), *snapshot.version).ScanFrom("")) {}

  std::optional<Batch> Next() override {
    constexpr size_t kStoredBytes = size_t{8} << 10;
    BagDecoder decoder;
    for (size_t bytes = 0; bytes < kStoredBytes && cursor_.Next(); bytes += cursor_.value().size())
      decoder.Add(cursor_.value());
    if (decoder.empty()) return std::nullopt;
    return decoder.Finish(relation_->layout, columns_);
  }

 private:
  RelationPtr relation_;
  std::vector<uint32_t> columns_;
  ChangeUndoer undoer_;
  storage::Cursor cursor_;
};

void FillInParameters(Expr& expr, std::span<const Value> parameters) {
  if (const auto* parameter = std::get_if<Parameter>(&expr.node))
    expr.node = Constant{parameters[parameter->index]};
  for (Expr& arg : expr.args) FillInParameters(arg, parameters);
}

Plan WithParameters(Plan plan, std::span<const Value> parameters) {
  ForEachNode(plan, [parameters](Plan& node) {
    for (Expr* expr : ExpressionsOf(node)) FillInParameters(*expr, parameters);
  });
  return plan;
}

// The scan of a stored relation, if `plan` only picks some of its columns, each once.
std::optional<Scan> AsStoredColumns(const Plan& plan) {
  if (const auto* scan = std::get_if<Scan>(&plan.node))
    return scan->layout.arrangement == Arrangement::kSource ? std::nullopt : std::optional(*scan);
  const auto* project = std::get_if<Project>(&plan.node);
  std::optional<Scan> scan = project != nullptr ? AsStoredColumns(plan.inputs[0]) : std::nullopt;
  if (!scan) return std::nullopt;
  const std::vector<uint32_t> scanned = std::exchange(scan->columns, {});
  for (const Expr& expr : project->exprs) {
    const auto* column = std::get_if<ColumnRef>(&expr.node);
    if (column == nullptr || std::ranges::count(scan->columns, scanned[column->index]) > 0)
      return std::nullopt;
    scan->columns.push_back(scanned[column->index]);
  }
  return scan;
}

void AddAll(BatchStream& rows, int64_t sign, NetChanges& sum) {
  while (std::optional<Batch> batch = rows.Next()) {
    for (int64_t& weight : batch->weights) weight *= sign;
    if (!batch->empty()) sum.Add(*batch);
  }
}

class SubscriptionStarter {
 public:
  SubscriptionStarter(const CompiledPtr& compiled, const StatementContext& context)
      : compiled_(compiled),
        query_(std::get<BoundQuery>(compiled->bound)),
        bound_(*SubscriptionOf(compiled->bound)),
        context_(context),
        plan_(WithParameters(query_.plan, context.parameters)) {}

  std::shared_ptr<TopicSubscription> Run() {
    std::optional<int64_t> asked;
    if (query_.timing->as_of) asked = EvaluateAsOf(*query_.timing->as_of, context_);
    if (bound_.up_to) start_.up_to = EvaluateUpTo(*bound_.up_to, context_);
    Follow();
    if (asked) AwaitTimestamp(*asked, context_);
    snapshot_ = CommitNothing(context_);
    const int64_t oldest = TimestampOf(topic().Check(*snapshot_).since);
    inputs_ = RelationsRead(plan_);
    StatementContext newest = context_.AtNewest();
    newest.view.catalog = context_.view.catalog;
    for (const RelationId input : inputs_) WarnIfUnhealthy(input, newest);

    start_.as_of = TimestampOf(snapshot_->epoch);
    if (asked) {
      start_.as_of = RequireHistory(job_ ? inputs_ : std::set{topic().relation->id}, *asked,
                                    query_.timing->at_least, *snapshot_, *context_.view.catalog);
    }
    CheckSpan();
    if (inputs_.empty()) start_.up_to = std::min(start_.up_to, start_.as_of + 1);
    if (start_.as_of < start_.up_to) AddFirstVersions(oldest);
    if (job_) job_->ReleasePast();
    subscription_->Begin(std::move(start_), *snapshot_);
    return subscription_;
  }

 private:
  const Topic& topic() const { return subscription_->topic(); }

  std::shared_ptr<Relation> PlanAsView() const {
    auto view = std::make_shared<Relation>();
    view->kind = RelationKind::kMaterializedView;
    view->name = "subscription";
    view->database = context_.session.database;
    view->owner = context_.view.catalog->viewpoint().role;
    for (size_t i = 0; i < query_.column_names.size(); ++i)
      view->columns.push_back({query_.column_names[i], plan_.types[i]});
    view->plan = plan_;
    const Settings& settings = context_.session.settings;
    if (FindDialect(settings.Get(kDialectSetting)) == SqlDialect::kFlink)
      ApplyJobSettings(settings, view->timing);
    PlanJob(*view, context_);
    return view;
  }

  void Follow() {
    const std::shared_ptr<Relation> view = PlanAsView();
    if (std::optional<Scan> scan = AsStoredColumns(view->plan.value())) {
      Join({context_.view.catalog->Find(scan->relation), std::move(scan->columns), bound_.format,
            /*is_own_job=*/false});
      return;
    }
    Coordinator& coordinator = context_.services.coordinator;
    view->id = coordinator.NewRelationId();
    StartRequest request = PrepareStart(view, context_);
    job_ = std::make_shared<QueryJob>(*view, coordinator);
    Join({view, AllRows(view->columns.size()), bound_.format, /*is_own_job=*/true});
    StartJob(std::move(request), context_);
  }

  void Join(Topic topic) {
    subscription_ = std::make_shared<TopicSubscription>(
        compiled_, std::move(topic), job_, context_.services, context_.cancel,
        [&link = context_.output.link()] { link.Wake(); });
  }

  void CheckSpan() const {
    if (start_.as_of <= start_.up_to) return;
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("UP TO {} is before the subscription's start at {}", start_.up_to,
                               DescribeTimestamp(start_.as_of)));
  }

  std::unique_ptr<BatchStream> TopicAsOf(int64_t timestamp) const {
    const RelationPtr relation =
        job_ ? topic().relation : snapshot_->catalog->Find(topic().relation->id);
    if (relation->layout.arrangement == Arrangement::kKeyed) {
      return std::make_unique<KeyedSnapshot>(relation, topic().columns, timestamp, *snapshot_,
                                             context_);
    }
    Plan scan = MakeScan(*relation);
    std::get<Scan>(scan.node).columns = topic().columns;
    scan.types = topic().shape.types;
    const auto read = [&](ChangeUndoer& undoer) -> StoredRows {
      return {
          {relation->id, undoer.RowsAsOf(*relation, LastEpochAt(timestamp), *snapshot_->version)}};
    };
    return std::make_unique<CommittedQuery>(std::move(scan), read, context_);
  }

  std::unique_ptr<BatchStream> QueryAsOf(int64_t timestamp) const {
    const ZoneScope utc;
    const auto read = [&](ChangeUndoer& undoer) {
      return RowsAsOf(inputs_, timestamp, *snapshot_, undoer);
    };
    return std::make_unique<CommittedQuery>(OptimizeQuery(plan_), read, context_);
  }

  std::unique_ptr<NetChanges> Sum(BatchStream& rows) const {
    std::unique_ptr<NetChanges> sum = topic().NewSum(context_.services);
    AddAll(rows, 1, *sum);
    return sum;
  }

  void AddFirstVersions(int64_t oldest) {
    if (start_.as_of < oldest) return CatchUpWithJob();
    if (!bound_.snapshot) return;
    std::unique_ptr<BatchStream> rows = TopicAsOf(start_.as_of);
    if (!topic().HasDistinctRows()) rows = Sum(*rows);
    start_.first.push_back({start_.as_of, std::move(rows)});
  }

  // What happened before the job began comes as one version.
  void CatchUpWithJob() {
    if (bound_.snapshot) start_.first.push_back({start_.as_of, Sum(*QueryAsOf(start_.as_of))});
    const int64_t now = TimestampOf(snapshot_->epoch);
    const int64_t end = std::min(now, start_.up_to - 1);
    if (end == start_.as_of) return;
    std::unique_ptr<NetChanges> difference = Sum(*(end == now ? TopicAsOf(now) : QueryAsOf(end)));
    AddAll(*QueryAsOf(start_.as_of), -1, *difference);
    start_.first.push_back({end, std::move(difference)});
  }

  const CompiledPtr& compiled_;
  const BoundQuery& query_;
  const BoundSubscription& bound_;
  const StatementContext& context_;
  const Plan plan_;
  std::set<RelationId> inputs_;
  std::shared_ptr<QueryJob> job_;  // Null if the topic is in the catalog.
  std::shared_ptr<TopicSubscription> subscription_;
  SnapshotPtr snapshot_;
  TopicSubscription::Start start_;
};

}  // namespace

StatementResult Subscribe(const CompiledPtr& compiled, const StatementContext& context) {
  if (!context.transaction.untouched()) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "SUBSCRIBE cannot run in a transaction that has changed or locked something")
        .WithHint("Commit first. A subscription sees only what is committed.");
  }
  return {.tag = "SELECT",
          .counts_rows = true,
          .live = std::make_shared<LiveRows>(SubscriptionStarter(compiled, context).Run(),
                                             context.services.clock)};
}

}  // namespace freshet
