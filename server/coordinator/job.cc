#include "server/coordinator/job.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/coordinator/records.h"
#include "server/coordinator/totals.h"
#include "sql/catalog/job_marks.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/references.h"
#include "sql/dataflow/error_list.h"
#include "sql/dataflow/outputs.h"
#include "sql/types/wall_time.h"
#include "storage/runtime/check.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// How much of an epoch a job may spend on catching up, while the others wait.
constexpr std::chrono::milliseconds kCatchUpTime{30};
constexpr size_t kCatchUpBytes = size_t{32} << 20;

struct JobRecord {
  JobState state;
  std::vector<storage::KeyspaceId> keyspaces;
  std::vector<std::string_view> cursors;
};

JobRecord ReadJobRecord(std::string_view bytes) {
  const char* in = bytes.data();
  JobRecord record{.state = static_cast<JobState>(ReadVarint(in))};
  for (uint64_t left = ReadVarint(in); left > 0; --left)
    record.keyspaces.push_back(storage::KeyspaceId{ReadVarint(in)});
  for (uint64_t left = ReadVarint(in); left > 0; --left) record.cursors.push_back(ReadSized(in));
  return record;
}

}  // namespace

Job::Job(RelationPtr relation, const Machinery& machinery, Upstreams& upstreams,
         const uint64_t& epoch, std::shared_ptr<CancelToken> cancel)
    : relation_(std::move(relation)),
      name_(relation_->name),
      is_paused_by_user_(IsPaused(*relation_)),
      is_in_background_(RunsInBackground(*relation_)),
      upstreams_(upstreams),
      cancel_(std::move(cancel)),
      time_(*relation_, machinery, upstreams),
      context_{
          relation_->id, machinery.store, machinery.budget,  machinery.workers, machinery.clock,
          *cancel_,      epoch,           time_.frontiers(), time_.now(),       time_.horizon()},
      leaves_(CircuitInputs(*relation_->plan)),
      keyspaces_(JobKeyspaces(*relation_->plan, relation_->id)) {
  for (const Plan& leaf : leaves_) {
    if (const auto* scan = std::get_if<Scan>(&leaf.node)) reads_.push_back(scan->relation);
  }
}

void Job::Start(const StartRequest& request) {
  const std::vector<StartRequest::Source>& sources = request.sources;
  if (request.waits_until_live) is_in_background_ = false;
  for (const Plan& leaf : leaves_) {
    const auto* scan = std::get_if<Scan>(&leaf.node);
    if (scan == nullptr) {
      time_.AddInput(leaf, nullptr);
      inputs_.push_back(StartConstantInput(leaf, context_));
    } else if (scan->layout.arrangement != Arrangement::kSource) {
      inputs_.push_back(StartStoredInput(leaf, context_, upstreams_.Log(scan->relation),
                                         time_.AddInput(leaf, nullptr)));
    } else {
      const auto source = std::find_if(sources.begin(), sources.end(), [&](const auto& given) {
        return given.relation->id == scan->relation;
      });
      FRESHET_CHECK(source != sources.end(), "no range was given for source {}", scan->name);
      inputs_.push_back(StartSourceInput(leaf, upstreams_.Source(source->relation), source->range,
                                         CutOverOf(*relation_, scan->relation),
                                         time_.AddInput(leaf, source->relation.get())));
    }
    inputs_.back()->Resume();
  }
}

void Job::Recover(std::string_view record, const Catalog& catalog) {
  const JobRecord stored = ReadJobRecord(record);
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const auto* scan = std::get_if<Scan>(&leaves_[i].node);
    if (scan == nullptr) {
      time_.AddInput(leaves_[i], nullptr);
      inputs_.push_back(RecoverConstantInput());
    } else if (scan->layout.arrangement != Arrangement::kSource) {
      inputs_.push_back(RecoverStoredInput(leaves_[i], upstreams_.Log(scan->relation),
                                           stored.cursors[i], time_.AddInput(leaves_[i], nullptr)));
    } else {
      const RelationPtr source = WithReferences(*catalog.Find(scan->relation), catalog);
      inputs_.push_back(RecoverSourceInput(leaves_[i], upstreams_.Source(source), stored.cursors[i],
                                           time_.AddInput(leaves_[i], source.get())));
    }
  }
  time_.Recover();
  status_.state = stored.state == JobState::kLive ? JobState::kLive : JobState::kBehind;
  status_.rows_set_aside = ReadErrorCount(context_.store.Head(ErrorsKeyspace(relation_->id)));
  stored_record_ = record;
  rows_ = stored_rows_ = ReadRowCount(context_.store.Head(kCountersKeyspace), relation_->id);
}

void Job::TakeOver(const Job& old, const Catalog& catalog) {
  Recover(old.Record(), catalog);
  stored_record_ = old.stored_record_;
  cpu_time_ = old.cpu_time_;
}

void Job::StartOver(const Relation& source) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto* scan = std::get_if<Scan>(&leaves_[i].node);
    if (scan == nullptr || scan->relation != source.id) continue;
    inputs_[i]->StartOver(source.start);
    if (state() == JobState::kLive) status_.state = JobState::kBehind;
    if (state() == JobState::kBehind) time_.EndStep();
  }
}

void Job::Redefine(const Relation& relation) {
  name_ = relation.name;
  is_paused_by_user_ = IsPaused(relation);
}

bool Job::Step(const EpochTime& time) {
  if (state() == JobState::kHalted) return false;
  awaited_.clear();
  for (const auto& input : inputs_) input->Resume();
  // A new job steps even without input: an aggregate of no rows has a row.
  const bool is_new = state() == JobState::kBackfilling && !circuit_;
  const bool has_work =
      is_new || backlog_ != Backlog::kNone || time_.IsDue(time) || IsAtCut() ||
      std::ranges::any_of(inputs_, [](const auto& input) { return input->HasChanges(); });
  if (!has_work && !time_.Advance(inputs_)) return false;
  time_.BeginStep(time);
  const std::chrono::nanoseconds cpu_before = context_.workers.CpuTime();
  try {
    RunStep();
  } catch (const std::exception&) {
    Halt(ToSqlError(std::current_exception()));
  }
  cpu_time_ += context_.workers.CpuTime() - cpu_before;
  return true;
}

void Job::RunStep() {
  if (!circuit_) {
    const auto pass_on = [this](const Batch& changes) {
      if (is_silent_) return;
      step_rows_ += std::accumulate(changes.weights.begin(), changes.weights.end(), int64_t{0});
      if (ChangeLog* log = upstreams_.FindLog(relation_->id)) log->Add(changes);
    };
    auto output = relation_->kind == RelationKind::kSink
                      ? MakeSinkOutput(pass_on)
                      : MakeViewWriter(relation_->layout, context_, pass_on);
    circuit_ = std::make_unique<Circuit>(*relation_->plan, context_, std::move(output),
                                         StateTtl::Of(*relation_));
    // A sink that passes on a topic's records keeps each partition's order.
    if (relation_->feed.is_sink() && relation_->layout.append_only) circuit_->KeepOrder();
  }
  const auto deadline = context_.clock.Steady() + kCatchUpTime;
  size_t bytes = 0;
  step_rows_ = 0;
  is_silent_ = std::ranges::any_of(inputs_, &JobInput::IsBeforeCut);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!inputs_[i]->HasChanges()) continue;
    if (backlog_ == Backlog::kReleasing && inputs_[i]->IsScanning()) continue;
    inputs_[i]->Read([&](Batch changes) {
      if (state() == JobState::kBackfilling) status_.rows_read += changes.size();
      bytes += changes.bytes();
      time_.Stamp(i, changes);
      circuit_->Push(i, std::move(changes));
      return bytes < kCatchUpBytes && context_.clock.Steady() < deadline;
    });
  }
  EndStep();
  time_.EndStep();
  if (rows_) *rows_ += step_rows_;
  for (const auto& input : inputs_) input->Accept();
  status_.rows_set_aside = circuit_->rows_set_aside();
  if (!IsAtCut()) return;
  for (const auto& input : inputs_) input->CutOver();
}

bool Job::IsAtCut() const {
  return backlog_ == Backlog::kNone && std::ranges::any_of(inputs_, &JobInput::IsBeforeCut) &&
         std::ranges::all_of(inputs_, &JobInput::HasGivenBacklog);
}

void Job::EndStep() {
  if (backlog_ != Backlog::kReleasing && MayHold()) {
    circuit_->Hold();
    backlog_ = Backlog::kHolding;
  } else if (backlog_ == Backlog::kNone) {
    circuit_->RunQueued();
    time_.Advance(inputs_);
    circuit_->Finish();
  } else {
    const bool done = circuit_->Release(context_.clock.Steady() + kCatchUpTime);
    backlog_ = done ? Backlog::kNone : Backlog::kReleasing;
    if (done && time_.Advance(inputs_)) circuit_->Finish();
  }
}

// Only a new job scans, and a crash removes that whole, so its stored state may lag its cursors.
// What it holds cannot be evicted between steps, and must leave room for the other jobs. A join by
// arrival would put off all its work until the last step.
bool Job::MayHold() const {
  return circuit_->CanHold() && !time_.has_lookups() &&
         std::ranges::any_of(inputs_, [](const auto& input) { return input->IsScanning(); }) &&
         circuit_->cache_bytes() < context_.budget.Share(MemoryUse::kStateCache) / 3 * 2;
}

void Job::Halt(SqlError cause) {
  if (!cancel_->cancelled())
    spdlog::error("{} \"{}\" is halted: {}", KindName(relation_->kind), name_, cause.message());
  circuit_.reset();
  backlog_ = Backlog::kNone;
  for (const storage::KeyspaceId keyspace : keyspaces_) context_.store.Discard(keyspace);
  if (ChangeLog* log = upstreams_.FindLog(relation_->id)) log->ForgetEpoch();
  for (const auto& input : inputs_) input->Park();
  status_.state = JobState::kHalted;
  failure_ = std::move(cause);
}

void Job::Retire(SqlError cause) {
  spdlog::error("{} \"{}\" is halted: {}", KindName(relation_->kind), name_, cause.message());
  circuit_.reset();
  inputs_.clear();
  status_.state = JobState::kHalted;
  status_.problem = cause.message();
  failure_ = std::move(cause);
}

void Job::WaitFor(const Job& upstream) {
  if (state() == JobState::kHalted) return;
  const std::string reason = fmt::format("materialized view \"{}\" is not live", upstream.name());
  if (state() == JobState::kBackfilling) {
    Halt(SqlError(SqlState::kObjectNotInPrerequisiteState, reason)
             .WithHint("freshet.jobs shows why."));
    return;
  }
  Pause(reason);
}

void Job::Pause(std::string reason) {
  for (const auto& input : inputs_) input->Park();
  status_.state = JobState::kBehind;
  awaited_ = std::move(reason);
}

bool Job::EndEpoch() {
  status_.problem = failure_ ? failure_->message() : awaited_;
  for (const auto& input : inputs_) {
    input->EndEpoch();
    if (status_.problem.empty()) status_.problem = input->Problem();
  }
  time_.Pace(inputs_);
  status_.warning = time_.Warning();
  if (state() == JobState::kLive || is_retired()) return false;

  const bool caught_up = std::all_of(inputs_.begin(), inputs_.end(),
                                     [](const auto& input) { return input->IsCaughtUp(); });
  if (caught_up && backlog_ == Backlog::kNone && state() != JobState::kHalted)
    status_.state = JobState::kLive;
  if (state() == JobState::kBackfilling && is_in_background_ && circuit_ &&
      backlog_ == Backlog::kNone && std::ranges::all_of(inputs_, &JobInput::CanBeSaved))
    status_.state = JobState::kBehind;
  std::string record = Record();
  if (record == stored_record_) return false;
  StageRecord(context_.store, kJobsKeyspace, relation_->id, record);
  stored_record_ = std::move(record);
  return true;
}

void Job::Measure(JobMeter& meter) const {
  meter.relation = relation_;
  meter.cpu_time = cpu_time_;
  meter.backfilled = 1;
  if (state() != JobState::kHalted) meter.watermarks = time_.Measure();
  if (state() == JobState::kLive) {
    meter.behind_since.reset();
    return;
  }
  if (!meter.behind_since) meter.behind_since = WallTime(context_.clock);
  if (state() != JobState::kBackfilling) return;
  Progress all;
  for (const auto& input : inputs_) {
    const Progress own = input->BackfillProgress();
    all = {all.read + own.read, all.total + own.total};
  }
  meter.backfilled = all.read / std::max(all.total, 1.0);
}

void Job::StoreRowCount(storage::RunBuilder& counters) {
  if (rows_ && rows_ != stored_rows_) PutRowCount(relation_->id, *rows_, counters);
  stored_rows_ = rows_;
}

std::string Job::Record() const {
  std::string record;
  AppendVarint(static_cast<uint64_t>(state()), record);
  AppendVarint(keyspaces_.size(), record);
  for (const storage::KeyspaceId keyspace : keyspaces_)
    AppendVarint(static_cast<uint64_t>(keyspace), record);
  AppendVarint(inputs_.size(), record);
  for (const auto& input : inputs_) AppendSized(input->Save(), record);
  return record;
}

void Job::Erase(storage::Store& store, RelationId id, std::string_view record) {
  for (const storage::KeyspaceId keyspace : ReadJobRecord(record).keyspaces)
    store.StageDrop(keyspace);
  StageRecordRemoval(store, kJobsKeyspace, id);
  StageRecordRemoval(store, kCountersKeyspace, id);
}

}  // namespace freshet
