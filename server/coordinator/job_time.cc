#include "server/coordinator/job_time.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/circuit.h"
#include "sql/dataflow/lookup_join.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

size_t PlaceAmongLogged(StampKind kind) {
  return static_cast<size_t>(std::ranges::find(kLoggedStamps, kind) - std::begin(kLoggedStamps));
}

bool IsLoggedStamp(StampKind kind) { return PlaceAmongLogged(kind) < std::size(kLoggedStamps); }

}  // namespace

JobTime::JobTime(const Relation& job, const Machinery& machinery, Upstreams& upstreams)
    : job_(job),
      machinery_(machinery),
      upstreams_(upstreams),
      has_state_(job.timing.timeline != nullptr || job.timing.state_ttl_ms > 0),
      merges_inputs_(job.timing.timeline != nullptr && job.dialect == SqlDialect::kKsql),
      frontiers_(job.timing.timeline.get()),
      horizon_(merges_inputs_ ? kNoWatermark : kNoHorizon) {
  if (job.timing.timeline == nullptr) return;
  unread_lookups_ = RelationsLookedUp(job.plan.value());
  has_lookups_ = !unread_lookups_.empty();
  for (const Frontier& frontier : job.timing.timeline->frontiers) {
    has_clock_ = has_clock_ || std::holds_alternative<ClockFrontier>(frontier.rule);
    if (const auto* input = std::get_if<InputFrontier>(&frontier.rule)) named_.push_back(*input);
  }
}

InputTiming JobTime::AddInput(const Plan& leaf, const Relation* source) {
  Input& input = inputs_.emplace_back();
  const auto* scan = std::get_if<Scan>(&leaf.node);
  if (scan == nullptr) return {};
  input.relation = scan->relation;
  input.width = scan->columns.size();
  for (const TimeColumn& time : scan->layout.times) {
    if (time.role >= TimeRole::kWindowEnd && time.role != TimeRole::kSessionEnd)
      of_windows_.push_back({scan->relation, time.root});
  }
  input.stamps = StampsRead(job_.plan.value(), scan->relation);
  has_state_ = has_state_ || !input.stamps.empty();
  for (size_t id = frontiers_.values().size(); id-- > 0;) {
    const auto* named = std::get_if<InputFrontier>(&job_.timing.timeline->frontiers[id].rule);
    if (named != nullptr && named->relation == scan->relation)
      input.frontier = static_cast<FrontierId>(id);
  }
  const bool wants_stamps = std::ranges::any_of(input.stamps, IsLoggedStamp);
  if (source != nullptr && source->timing.watermark && (wants_stamps || input.frontier)) {
    using enum WatermarkTracker::Purpose;
    input.tracker = std::make_unique<WatermarkTracker>(*source, scan->columns, machinery_.clock,
                                                       merges_inputs_ ? kMerging : kLateness);
  }
  return {.with_stamps = wants_stamps,
          .in_order = std::ranges::count(input.stamps, StampKind::kArrival) > 0,
          .tracker = input.tracker.get()};
}

void JobTime::Recover() {
  unread_lookups_.clear();
  const auto record = ReadRecord(machinery_.store, TimeKeyspace(job_.id), job_.id);
  if (!record) return;
  const char* in = record->data();
  now_.micros = UnZigZag(ReadVarint(in));
  next_arrival_ = static_cast<int64_t>(ReadVarint(in));
  std::vector<int64_t> values(frontiers_.values().size());
  for (int64_t& value : values) value = UnZigZag(ReadVarint(in));
  frontiers_.Restore(values);
  for (const Input& input : inputs_) {
    if (!input.tracker) continue;
    input.tracker->Load(in);
    if (merges_inputs_) latest_read_ = std::max(latest_read_, input.tracker->Greatest());
  }
  upstreams_.Publish(job_.id, values);
}

bool JobTime::IsDue(const EpochTime& time) const {
  if (!has_clock_ || time.now.micros <= now_.micros) return false;
  return time.is_flushing || time.now.micros / kMicrosPerSecond != now_.micros / kMicrosPerSecond;
}

void JobTime::BeginStep(const EpochTime& time) {
  now_.micros = std::max(now_.micros, time.now.micros);
}

void JobTime::Stamp(size_t input, Batch& changes) {
  const Input& own = inputs_[input];
  if (own.stamps.empty() && !own.tracker) return;
  const auto end = changes.columns.begin() + static_cast<ptrdiff_t>(own.width);
  const std::vector<Column> logged(end, changes.columns.end());
  changes.columns.resize(own.width);
  for (const StampKind kind : own.stamps) {
    Column column =
        IsLoggedStamp(kind) ? logged[PlaceAmongLogged(kind)] : NextStamps(kind, changes.size());
    if (kind == StampKind::kWatermark) column = NotBehindFrontier(own, column);
    changes.columns.push_back(std::move(column));
  }
}

Column JobTime::NextStamps(StampKind kind, size_t count) {
  ColumnBuilder stamps(StampType(kind), count);
  const std::span<int64_t> values = stamps.Extend<int64_t>(count);
  if (kind == StampKind::kArrival) {
    std::iota(values.begin(), values.end(), next_arrival_);
    next_arrival_ += static_cast<int64_t>(count);
  } else {
    std::ranges::fill(values, now_.micros);
  }
  return stamps.Finish();
}

// This job may have gone on without a table while that was idle.
Column JobTime::NotBehindFrontier(const Input& input, const Column& watermarks) const {
  if (!input.frontier || upstreams_.FindWatermark(input.relation) == nullptr) return watermarks;
  const int64_t frontier = frontiers_[*input.frontier];
  const std::span<const int64_t> values = watermarks.values<int64_t>();
  if (values.empty() || std::ranges::min(values) >= frontier) return watermarks;
  ColumnBuilder raised(watermarks.type(), values.size());
  for (const int64_t value : values) raised.Append(std::max(value, frontier));
  return raised.Finish();
}

size_t JobTime::IndexOf(RelationId relation) const {
  return static_cast<size_t>(std::ranges::find(inputs_, relation, &Input::relation) -
                             inputs_.begin());
}

const WatermarkTracker* JobTime::TrackerOf(const Input& input) const {
  TableWatermark* table = upstreams_.FindWatermark(input.relation);
  return table != nullptr ? &table->tracker() : input.tracker.get();
}

int64_t JobTime::FrontierOf(const InputFrontier& frontier, Inputs inputs) const {
  const size_t index = IndexOf(frontier.relation);
  // The optimizer has found that no row of the relation can matter.
  if (index == inputs_.size()) return kTimestampInfinity.micros;
  if (inputs[index]->HasUnreadChanges()) return kNoWatermark;
  const WatermarkTracker* tracker = TrackerOf(inputs_[index]);
  return tracker != nullptr ? tracker->value() : upstreams_.PublishedFrontier(frontier);
}

bool JobTime::IsIdle(size_t input, Inputs inputs) const {
  const WatermarkTracker* tracker = input < inputs_.size() ? TrackerOf(inputs_[input]) : nullptr;
  return tracker != nullptr && tracker->is_idle() && !inputs[input]->HasUnreadChanges();
}

// An idle input is to the others what an idle partition is to its source's.
int64_t JobTime::FrontierOfIdleInputs(Inputs inputs) const {
  std::optional<int64_t> least;
  int64_t greatest = kNoWatermark;
  for (const InputFrontier& frontier : named_) {
    const size_t index = IndexOf(frontier.relation);
    if (index == inputs_.size() || std::ranges::count(of_windows_, frontier) > 0) continue;
    const int64_t value = FrontierOf(frontier, inputs);
    greatest = std::max(greatest, value);
    if (!IsIdle(index, inputs)) least = std::min(value, least.value_or(value));
  }
  return least.value_or(greatest);
}

bool JobTime::MoveHorizon() {
  const int64_t before = std::exchange(horizon_, kNoHorizon);
  for (const Input& input : inputs_) {
    if (!input.tracker) continue;
    horizon_ = std::min(horizon_, input.tracker->LeastWithBacklog().value_or(kNoHorizon));
    latest_read_ = std::max(latest_read_, input.tracker->Greatest());
  }
  return horizon_ > before && latest_read_ > before;
}

bool JobTime::Advance(Inputs inputs) {
  if (!has_state_) return false;
  for (const auto& input : inputs) input->SettleWatermark();
  std::erase_if(unread_lookups_,
                [&](RelationId id) { return inputs[IndexOf(id)]->HasGivenBacklog(); });
  if (!unread_lookups_.empty()) return false;
  const int64_t of_idle = FrontierOfIdleInputs(inputs);
  const bool has_moved = frontiers_.Advance(now_, [&](const InputFrontier& frontier) {
    const size_t index = IndexOf(frontier.relation);
    if (!IsIdle(index, inputs)) return FrontierOf(frontier, inputs);
    if (inputs_[index].tracker) inputs_[index].tracker->Raise(of_idle);
    return std::max(FrontierOf(frontier, inputs), of_idle);
  });
  return (merges_inputs_ && MoveHorizon()) || has_moved;
}

void JobTime::Pace(Inputs inputs) {
  if (named_.empty()) {
    for (const auto& input : inputs) input->Restrain({.goes_by_time = false});
    return;
  }
  int64_t least = kTimestampInfinity.micros;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs_[i];
    if (!input.frontier) continue;
    if (inputs[i]->IsScanning()) least = kNoWatermark;
    if (input.tracker && inputs[i]->Problem().empty())
      least = std::min(least, input.tracker->LeastWithBacklog().value_or(least));
  }
  bool is_any_held = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    WatermarkTracker* tracker = inputs_[i].tracker.get();
    if (tracker == nullptr || !inputs_[i].frontier) continue;
    // An empty partition holds back a watermark, but not the rows that wait for the horizon.
    const int64_t reached = merges_inputs_
                                ? tracker->LeastWithBacklog().value_or(tracker->Greatest())
                                : tracker->value();
    Restraint restraint{reached > least, tracker->FindPartitionsAhead()};
    is_any_held = is_any_held || restraint.is_total;
    if (!restraint.is_total && !restraint.partitions.empty()) tracker->NoteAwaited();
    inputs[i]->Restrain(restraint);
  }
  for (const Input& input : inputs_) {
    if (is_any_held && input.tracker && input.tracker->LeastWithBacklog() == least)
      input.tracker->NoteAwaited();
    if (latest_read_ > horizon_ && input.tracker && input.tracker->LeastWithBacklog() == horizon_)
      input.tracker->NoteAwaited();
  }
}

std::vector<WatermarkReading> JobTime::Measure() const {
  std::vector<WatermarkReading> readings;
  for (const Input& input : inputs_) {
    if (!input.frontier) continue;
    const WatermarkTracker* tracker = TrackerOf(input);
    if (tracker == nullptr) {
      readings.push_back({input.relation, std::nullopt, {frontiers_[*input.frontier]}});
      continue;
    }
    for (const auto& [number, partition] : tracker->partitions())
      readings.push_back({input.relation, number, partition});
  }
  return readings;
}

std::string JobTime::Warning() const {
  for (const Input& input : inputs_) {
    const WatermarkTracker* tracker = input.frontier ? TrackerOf(input) : nullptr;
    if (tracker == nullptr) continue;
    if (std::string warning = tracker->Warning(); !warning.empty()) return warning;
  }
  return {};
}

void JobTime::EndStep() {
  if (!has_state_) return;
  std::string record;
  AppendVarint(ZigZag(now_.micros), record);
  AppendVarint(static_cast<uint64_t>(next_arrival_), record);
  for (const int64_t value : frontiers_.values()) AppendVarint(ZigZag(value), record);
  for (const Input& input : inputs_) {
    if (input.tracker) input.tracker->Save(record);
  }
  StageRecord(machinery_.store, TimeKeyspace(job_.id), job_.id, record);
  upstreams_.Publish(job_.id, frontiers_.values());
}

}  // namespace freshet
