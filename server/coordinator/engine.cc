#include "server/coordinator/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "server/connectors/options.h"
#include "server/coordinator/older_sequences.h"
#include "server/coordinator/records.h"
#include "server/coordinator/stored_catalog.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/job_marks.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/part_oids.h"
#include "sql/catalog/references.h"
#include "sql/catalog/sequences.h"
#include "sql/catalog/shared_dependencies.h"
#include "sql/catalog/table_sinks.h"
#include "sql/catalog/temporary.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr RelationId kServer{0};

bool HasStoredRows(const Relation& relation) {
  return relation.kind == RelationKind::kTable || relation.kind == RelationKind::kMaterializedView;
}

// Foreign keys may form cycles, so they hold only once all of a transaction's changes are applied.
void CheckForeignKeys(const Catalog& before, const Catalog& catalog,
                      std::span<const CatalogChange> changes) {
  const auto has_whole_keys = [&catalog](const RelationPtr& table) {
    return std::ranges::all_of(table->foreign_keys, [&catalog](const ForeignKey& key) {
      return catalog.Find(key.parent_key) != nullptr;
    });
  };
  for (const CatalogChange& change : changes) {
    const RelationPtr defined = DefinedBy(change);
    const RelationId id = defined != nullptr ? defined->id : std::get<RemoveRelation>(change).id;
    const RelationPtr table = catalog.Find(id);
    const RelationPtr old = before.Find(id);
    const bool was_index = old != nullptr && old->kind == RelationKind::kIndex;
    const RelationId parent = was_index ? old->index.parent : id;
    if (table != nullptr ? has_whole_keys(table)
                         : std::ranges::all_of(catalog.ReferrersOf(parent), has_whole_keys))
      continue;
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   "a table or index that a foreign key refers to would no longer exist");
  }
}

}  // namespace

Engine::Engine(const Machinery& machinery, std::function<void()> wake)
    : machinery_(machinery),
      sequences_(machinery.store),
      upstreams_(machinery, epoch_, wake),
      ingestions_({machinery, upstreams_, next_row_id_, std::move(wake)}),
      histories_(machinery, upstreams_, epoch_) {
  Recover();
  ingestions_.Follow(*catalog_);
  retentions_.Follow(*catalog_);
  Measure();
}

void Engine::Recover() {
  storage::Store& store = machinery_.store;
  if (const auto counters = ReadRecord(store, kCountersKeyspace, kServer)) {
    const char* in = counters->data();
    committed_ = ReadVarint(in);
    epoch_ = committed_ + 1;
    next_relation_id_ = static_cast<uint32_t>(ReadVarint(in));
    next_row_id_ = static_cast<int64_t>(ReadVarint(in));
  }

  auto catalog = std::make_shared<Catalog>();
  std::set<RelationPtr, DependencyOrder> relations = ReadDefinitions(store, *catalog);
  // Their sessions are gone. Their jobs and counters go below, with all that the catalog lacks.
  std::erase_if(relations, [&](const RelationPtr& relation) {
    if (!relation->temporary) return false;
    StageRecordRemoval(store, kCatalogKeyspace, relation->id);
    if (relation->kind == RelationKind::kTable) store.StageDrop(RowsKeyspace(relation->id));
    if (relation->timing.watermark) store.StageDrop(TimeKeyspace(relation->id));
    must_commit_ = true;
    return true;
  });
  for (const RelationPtr& stored : relations) {
    // Version 1 of the stored form has no OIDs for a relation's parts.
    const RelationPtr relation = WithNumberedParts(stored, [this] { return NewRelationId(); });
    if (relation != stored) {
      StageRecord(store, kCatalogKeyspace, relation->id, SerializeRelation(*relation));
      must_commit_ = true;
    }
    catalog->Apply(AddRelation{relation});
    // The first epoch then trims a log that was kept for a job that is gone.
    if (HasStoredRows(*relation)) upstreams_.Log(relation->id);
    upstreams_.WatermarkOf(*relation);
  }
  if (UpgradeOlderSequences(*catalog, store, [this] { return NewRelationId(); }))
    must_commit_ = true;
  catalog_ = std::move(catalog);
  sequences_.Recover(*catalog_);

  // What the catalog does not list was made by a transaction that never committed.
  ForEachRecord(store, kJobsKeyspace, [&](RelationId id, std::string_view record) {
    if (RelationPtr relation = catalog_->Find(id)) {
      jobs_[id] = std::make_unique<Job>(std::move(relation), machinery_, upstreams_, epoch_,
                                        std::make_shared<CancelToken>());
      jobs_[id]->Recover(record, *catalog_);
    } else {
      Job::Erase(store, id, record);
      must_commit_ = true;
    }
  });
  ForEachRecord(store, kPositionsKeyspace, [&](RelationId id, std::string_view /*record*/) {
    if (!catalog_->Find(id)) upstreams_.DropSourceState(id);
  });
  if (histories_.Recover(*catalog_)) must_commit_ = true;
  RetireOverrunSinks();
}

// Its timestamp is the next whole millisecond, and so later than any time that a client took before
// it sent a write.
void Engine::ChooseEpoch() {
  const auto now = machinery_.clock.Wall().time_since_epoch();
  int64_t timestamp = std::chrono::floor<std::chrono::milliseconds>(now).count() + 1;
  if (histories_.HasReaders()) timestamp = std::max(timestamp, TimestampOf(committed_) + 1);
  epoch_ = std::max(epoch_, FirstEpochAt(std::max<int64_t>(timestamp, 0)));
}

void Engine::RetireOverrunSinks() {
  for (auto& [sink, cause] : histories_.TakeOverrun()) jobs_.at(sink)->Retire(std::move(cause));
}

bool Engine::CanBeRead(RelationId id) const {
  if (const auto job = jobs_.find(id); job != jobs_.end()) {
    return job->second->relation().kind == RelationKind::kMaterializedView &&
           job->second->state() != JobState::kBackfilling;
  }
  const RelationPtr table = catalog_->Find(id);
  const auto fed = ingestions_.statuses().find(id);
  return table != nullptr && table->kind == RelationKind::kTable &&
         (fed == ingestions_.statuses().end() || fed->second.has_rows);
}

void Engine::StageCounters() {
  sequences_.Stage();  // First, so that the ids of all that it stores are counted below.
  std::string counters;
  AppendVarint(epoch_, counters);
  AppendVarint(next_relation_id_, counters);
  AppendVarint(static_cast<uint64_t>(next_row_id_), counters);
  storage::RunBuilder run;
  run.Put(RecordKey(kServer), counters);
  for (const auto& [id, job] : jobs_) job->StoreRowCount(run);
  machinery_.store.Stage(kCountersKeyspace, run.Finish());
}

void Engine::Measure() {
  meters_.Update([this](Readings& readings) {
    std::erase_if(readings.jobs, [&](const auto& entry) { return !jobs_.contains(entry.first); });
    for (const auto& [id, job] : jobs_) job->Measure(readings.jobs[id]);
    std::erase_if(readings.sources, [&](const auto& entry) {
      return !upstreams_.Reads(entry.first) && !ingestions_.Has(entry.first);
    });
    upstreams_.Measure(readings.sources);
    ingestions_.Measure(readings.sources);
  });
}

void Engine::Begin(Requests requests) {
  // Completions are taken in first, so that none is lost if the store fails below.
  for (PendingStart& start : requests.starts)
    starting_[start.request.relation->id] = std::move(start.done);
  const size_t first_commit = answers_.size();
  for (auto& commit : requests.commits) answers_.push_back({std::move(commit.done), nullptr});
  has_new_flush_ = !requests.flushes.empty();
  for (Pending<FlushRequest>& flush : requests.flushes) flushes_.Add(std::move(flush));

  ChooseEpoch();
  // New jobs come before writes: they pin their inputs as the last epoch left them.
  for (PendingStart& start : requests.starts) StartJob(start);
  for (const RelationId id : requests.abandoned) {
    if (catalog_->Find(id)) continue;
    RemoveJob(id, SqlError(SqlState::kQueryCanceled, "the transaction was rolled back"));
    sequences_.Forget(id);
  }
  const CatalogPtr old_catalog = catalog_;
  for (size_t i = 0; i < requests.commits.size(); ++i) {
    Validated validated;
    try {
      AddSweptRemovals(requests.commits[i].request);
      validated = Validate(requests.commits[i].request);
    } catch (const SqlError&) {
      answers_[first_commit + i].failure = std::current_exception();
      continue;
    }
    Apply(requests.commits[i].request, std::move(validated));
  }
  if (catalog_ != old_catalog) {
    upstreams_.Follow(*catalog_);
    ingestions_.Follow(*catalog_);
    histories_.Follow(*catalog_);
    retentions_.Follow(*catalog_);
  }
  upstreams_.BeginEpoch();
}

Intake Engine::Gather() {
  Intake intake = upstreams_.Gather();
  ingestions_.Gather(intake);
  return intake;
}

bool Engine::HasClock() const {
  return std::ranges::any_of(jobs_, [](const auto& entry) { return entry.second->has_clock(); });
}

void Engine::ReportDurable() {
  upstreams_.ReportDurable();
  ingestions_.ReportDurable();
}

void Engine::StartJob(PendingStart& start) {
  const RelationId id = start.request.relation->id;
  jobs_[id] = std::make_unique<Job>(start.request.relation, machinery_, upstreams_, epoch_,
                                    std::move(start.cancel));
  if (start.request.relation->feed.is_sink()) histories_.StartSink(id, start.request.is_followed);
  try {
    jobs_[id]->Start(start.request);
  } catch (const SqlError& error) {
    RemoveJob(id, error);
  }
}

void Engine::RemoveJob(RelationId id, const SqlError& cause) {
  const auto removed = jobs_.extract(id);
  if (removed.empty()) return;
  removed.mapped()->Erase();
  upstreams_.DropTime(id);
  histories_.Drop(id);
  must_commit_ = true;
  if (auto waiting = starting_.extract(id))
    answers_.push_back({std::move(waiting.mapped()), std::make_exception_ptr(cause)});
  RemoveReadersOf(id, removed.mapped()->name());
}

// The catalog lets a relation go only when nothing in it depends on that, so these are jobs of
// transactions that are still open.
void Engine::RemoveReadersOf(RelationId id, std::string_view name) {
  std::vector<RelationId> readers;
  for (const auto& [reader, job] : jobs_) {
    if (std::find(job->reads().begin(), job->reads().end(), id) != job->reads().end())
      readers.push_back(reader);
  }
  for (const RelationId reader : readers)
    RemoveJob(reader, SqlError(SqlState::kUndefinedTable,
                               fmt::format("relation \"{}\" was dropped meanwhile", name)));
}

void Engine::AddSweptRemovals(CommitRequest& request) const {
  for (const RelationId id : request.swept)
    std::ranges::move(RemovalWithDependents(id, *catalog_),
                      std::back_inserter(request.catalog_changes));
}

Engine::Validated Engine::Validate(const CommitRequest& request) const {
  change_times_.CheckReads(request, *catalog_);
  std::shared_ptr<Catalog> changed;
  std::set<RelationId> dropped;
  if (!request.catalog_changes.empty()) changed = std::make_shared<Catalog>(*catalog_);
  for (const CatalogChange& change : request.catalog_changes) {
    changed->Apply(change);
    if (const auto* removal = std::get_if<RemoveRelation>(&change)) dropped.insert(removal->id);
  }
  Validated validated{.catalog = changed ? changed : catalog_};
  CheckForeignKeys(*catalog_, *validated.catalog, request.catalog_changes);
  CheckUsedSequencesExist(*catalog_, *validated.catalog, request.catalog_changes);
  CheckSharedDependencies(*catalog_, *validated.catalog, request.catalog_changes);

  for (const CatalogChange& change : request.catalog_changes) {
    const RelationPtr defined = DefinedBy(change);
    if (defined == nullptr) continue;
    const Relation& relation = *defined;
    if (RunsAsJob(relation) && !dropped.contains(relation.id) && !jobs_.contains(relation.id)) {
      throw SqlError(SqlState::kUndefinedTable,
                     fmt::format("an input of \"{}\" was dropped meanwhile", relation.name));
    }
    // Another transaction may have made the other half of a cycle.
    if (relation.feed.kind == FeedKind::kTableSink && !dropped.contains(relation.id))
      RefuseSinkCycle(relation, *validated.catalog);
    validated.definitions[relation.id] = SerializeRelation(relation);
  }
  for (const auto& [table, writes] : request.writes) {
    if (!validated.catalog->Find(table) && !dropped.contains(table)) {
      throw SqlError(SqlState::kUndefinedTable,
                     "a table that this transaction changed was dropped meanwhile");
    }
  }
  for (const DeliveryReport& report : request.deliveries) {
    if (!validated.catalog->Find(report.sink))
      throw SqlError(SqlState::kUndefinedTable, "the sink was dropped meanwhile");
  }
  return validated;
}

void Engine::Apply(const CommitRequest& request, Validated validated) {
  std::map<RelationId, RelationPtr> defined;
  for (const CatalogChange& change : request.catalog_changes) {
    if (const auto* replaced = std::get_if<ReplaceRelation>(&change))
      Alter(*replaced->before, *replaced->after);
    if (const RelationPtr relation = DefinedBy(change)) {
      defined[relation->id] = relation;
      upstreams_.WatermarkOf(*relation);
      StageRecord(machinery_.store, kCatalogKeyspace, relation->id,
                  validated.definitions.at(relation->id));
    } else {
      const RelationId id = std::get<RemoveRelation>(change).id;
      Drop(defined.contains(id) ? *defined[id] : *catalog_->Find(id));
    }
  }
  catalog_ = std::move(validated.catalog);
  for (const CatalogChange& change : request.catalog_changes) {
    const auto* replaced = std::get_if<ReplaceRelation>(&change);
    if (replaced != nullptr && catalog_->Find(replaced->after->id))
      FollowReplacement(*replaced->before, *replaced->after);
  }
  change_times_.Record(request);
  for (const DeliveryReport& report : request.deliveries) histories_.Apply(report);
  std::ranges::copy(request.late_removals, std::back_inserter(late_removals_));

  for (const auto& [table, writes] : request.writes) {
    if (!catalog_->Find(table)) continue;
    for (const storage::RunPtr& run : writes.runs) machinery_.store.Stage(RowsKeyspace(table), run);
    ChangeLog* log = upstreams_.FindLog(table);
    if (TableWatermark* watermark = upstreams_.FindWatermark(table)) {
      for (const Batch& changes : writes.changes) watermark->Add(changes, {}, log);
    } else if (log != nullptr) {
      for (const Batch& changes : writes.changes) log->Add(changes);
    }
  }
  must_commit_ = true;
}

void Engine::Alter(const Relation& before, const Relation& after) {
  if (const auto job = jobs_.find(after.id); job != jobs_.end()) job->second->Redefine(after);
  if (const auto counter = CounterOnlyIn(before, &after)) sequences_.Forget(*counter);
}

// Only ksqlDB's statements give a relation another topic or plan (server/ddl/replace_job.h).
void Engine::FollowReplacement(const Relation& before, const Relation& after) {
  if (after.dialect != SqlDialect::kKsql) return;
  const RelationPtr listed = catalog_->Find(after.id);
  if (const auto job = jobs_.find(after.id); job != jobs_.end() && !job->second->is_retired()) {
    auto successor = std::make_unique<Job>(listed, machinery_, upstreams_, epoch_,
                                           std::make_shared<CancelToken>());
    successor->TakeOver(*job->second, *catalog_);
    job->second = std::move(successor);
  }
  if (after.kind != RelationKind::kSource ||
      TextOption(before.options, "topic") == TextOption(after.options, "topic"))
    return;
  for (const auto& [id, job] : jobs_) job->StartOver(after);
  upstreams_.StartOver(WithReferences(*listed, *catalog_));
  flushes_.ForgetEnds(after.id);
}

void Engine::Drop(const Relation& relation) {
  if (const auto counter = CounterOnlyIn(relation, nullptr)) sequences_.Forget(*counter);
  StageDefinitionRemoval(machinery_.store, relation.id);
  RemoveReadersOf(relation.id, relation.name);
  if (RunsAsJob(relation))
    RemoveJob(relation.id, SqlError(SqlState::kQueryCanceled, "the relation was dropped"));
  if (relation.kind == RelationKind::kTable) machinery_.store.StageDrop(RowsKeyspace(relation.id));
  ingestions_.Drop(relation);
  upstreams_.DropTime(relation.id);
  histories_.Drop(relation.id);
}

// A job in the background is held back, where another sink would be given up at the limit.
bool Engine::MustWaitForTarget(const Job& job) const {
  const bool can_pause = job.state() == JobState::kLive || job.state() == JobState::kBehind;
  return can_pause && RunsInBackground(job.relation()) &&
         histories_.IsCrowded(job.relation().id, job.is_paused());
}

void Engine::StepJobs() {
  const int64_t now = WallTime(machinery_.clock).micros;
  const EpochTime time{{now - now % 1000}, has_new_flush_};
  for (const auto& [id, job] : jobs_) {
    const Job* awaited = nullptr;
    for (const RelationId input : job->reads()) {
      const auto upstream = jobs_.find(input);
      if (upstream != jobs_.end() && upstream->second->state() != JobState::kLive)
        awaited = upstream->second.get();
    }
    if (awaited != nullptr) {
      job->WaitFor(*awaited);
    } else if (job->is_paused_by_user() && job->state() != JobState::kHalted) {
      job->Pause("it is paused");
    } else if (MustWaitForTarget(*job)) {
      job->Pause("its target has yet to take what is waiting");
    } else if (job->Step(time)) {
      must_commit_ = true;
      if (job->failure()) histories_.Announce(id);
    }
  }
}

// Before jobs end their epoch, or these would have their inputs keep changes for nobody.
void Engine::RemoveFailedStarts() {
  std::vector<std::pair<RelationId, SqlError>> failed;
  for (const auto& [id, done] : starting_) {
    if (const std::optional<SqlError>& failure = jobs_.at(id)->failure())
      failed.emplace_back(id, *failure);
  }
  for (const auto& [id, cause] : failed) RemoveJob(id, cause);
}

// An operator that runs out of room in mid-step can only evict its own state. Taking from the
// largest here, idle or not, leaves room for the busy ones.
void Engine::TrimCaches() {
  const MemoryBudget& budget = machinery_.budget;
  const auto used = [&] { return budget.Used(MemoryUse::kStateCache); };
  while (budget.IsOver(MemoryUse::kStateCache) ||
         used() > budget.Share(MemoryUse::kStateCache) / 8 * 7) {
    Operator* largest = nullptr;
    for (const auto& [id, job] : jobs_) {
      Operator* cache = job->LargestCache();
      if (cache != nullptr && (largest == nullptr || cache->cache_bytes() > largest->cache_bytes()))
        largest = cache;
    }
    const size_t before = used();
    if (largest != nullptr) largest->Evict();
    if (used() >= before) return;
  }
}

void Engine::AnswerStarts() {
  for (auto waiting = starting_.begin(); waiting != starting_.end();) {
    const Job& job = *jobs_.at(waiting->first);
    const bool can_catch_up = job.state() == JobState::kBehind && job.is_in_background();
    if (job.state() == JobState::kLive || can_catch_up) {
      answers_.push_back({std::move(waiting->second), nullptr});
      waiting = starting_.erase(waiting);
    } else {
      ++waiting;
    }
  }
}

EpochOutcome Engine::Run() {
  if (ingestions_.Stage()) must_commit_ = true;
  if (upstreams_.SettleWatermarks(ingestions_.statuses())) must_commit_ = true;
  StepJobs();
  RemoveFailedStarts();
  for (const auto& [job, run] : std::exchange(late_removals_, {})) {
    if (jobs_.contains(job)) machinery_.store.Stage(LateRowsKeyspace(job), run);
  }
  upstreams_.AdvanceSources();
  for (const auto& [id, job] : jobs_) {
    if (job->EndEpoch()) must_commit_ = true;
  }
  if (histories_.EndEpoch([this](RelationId id) { return CanBeRead(id); })) must_commit_ = true;
  const auto uncount = [this](RelationId view, int64_t rows) { jobs_.at(view)->UncountRows(rows); };
  if (retentions_.EndEpoch(epoch_, next_row_id_, uncount)) must_commit_ = true;
  RetireOverrunSinks();
  AnswerStarts();
  flushes_.AnswerDue(*catalog_, answers_);
  upstreams_.EndEpoch(*catalog_);
  TrimCaches();
  Measure();

  EpochOutcome outcome = Describe();
  if (std::exchange(must_commit_, false)) {
    StageCounters();
    outcome.commit = machinery_.store.Seal();
    outcome.epoch = committed_ = epoch_++;
    outcome.awaits_its_time = histories_.HasReaders();
  }
  if (Completion news = histories_.TakeNews())
    answers_.insert(answers_.begin(), {std::move(news), nullptr});
  outcome.answers = std::exchange(answers_, {});
  return outcome;
}

// A job that is live is still out of date if a table that it reads, however indirectly, is.
std::map<RelationId, JobStatus> Engine::Statuses() const {
  std::map<RelationId, JobStatus> statuses = ingestions_.statuses();
  std::map<RelationId, RelationId> stale_tables;  // By what reads them.
  for (const auto& [id, status] : statuses) {
    if (!status.problem.empty()) stale_tables[id] = id;
  }
  for (const auto& [id, job] : jobs_) {
    JobStatus& status = statuses[id] = job->status();
    for (const RelationId input : job->reads()) {
      if (stale_tables.contains(input)) stale_tables.emplace(id, stale_tables.at(input));
      if (status.warning.empty() && statuses.contains(input))
        status.warning = statuses.at(input).warning;
    }
    if (!status.problem.empty() || !stale_tables.contains(id)) continue;
    status.problem = fmt::format("table \"{}\" is behind its upstream; freshet.sources shows why",
                                 catalog_->Find(stale_tables.at(id))->name);
  }
  return statuses;
}

EpochOutcome Engine::Describe() {
  std::map<RelationId, JobStatus> statuses = Statuses();
  if (!statuses_ || *statuses_ != statuses)
    statuses_ = std::make_shared<const std::map<RelationId, JobStatus>>(std::move(statuses));
  return {.catalog = catalog_,
          .jobs = statuses_,
          .commits = change_times_.commits(),
          .epoch = committed_};
}

std::vector<Answer> Engine::TakeUnanswered() {
  for (auto& [id, done] : std::exchange(starting_, {}))
    answers_.push_back({std::move(done), nullptr});
  flushes_.AnswerAll(answers_);
  return std::exchange(answers_, {});
}

}  // namespace freshet
