#include "server/coordinator/watermark_tracker.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "server/connectors/bounded.h"
#include "server/connectors/options.h"
#include "sql/expr/analyze.h"
#include "sql/expr/evaluate.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/text_format.h"
#include "sql/types/wall_time.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// A watermark that gets this far past both the clock and its last value is reported.
constexpr int64_t kLeapMicros = kMicrosPerDay;

// A partition that is waited for and gives no record has stalled, until it is tried again.
constexpr std::chrono::seconds kStallTime{2};
constexpr std::chrono::seconds kMergingStallTime{10};
constexpr int kStallTimesUntilRetry = 10;

// A partition waits while it is so many rows ahead.
constexpr size_t kMaxRowsAhead = 2 * kBatchRows;

Column RepeatedStamp(StampKind kind, int64_t value, size_t count) {
  ColumnBuilder column(StampType(kind), count);
  std::ranges::fill(column.Extend<int64_t>(count), value);
  return column.Finish();
}

Column OriginStamps(RelationId relation, int32_t partition, size_t count) {
  return RepeatedStamp(StampKind::kOrigin, static_cast<int64_t>(relation) << 32 | partition, count);
}

Column OffsetStamps(std::span<const int64_t> offsets, size_t count) {
  ColumnBuilder column(StampType(StampKind::kOffset), count);
  if (offsets.empty()) {
    for (size_t row = 0; row < count; ++row) column.AppendNull();
  } else {
    std::ranges::copy(offsets.first(count), column.Extend<int64_t>(count).begin());
  }
  return column.Finish();
}

}  // namespace

std::vector<Column> StampsOfScannedRows(RelationId relation, size_t count) {
  const Column never = RepeatedStamp(StampKind::kWatermark, kNoWatermark, count);
  return {never, never, OriginStamps(relation, 0, count), OffsetStamps({}, count)};
}

WatermarkTracker::WatermarkTracker(const Relation& relation, std::vector<uint32_t> columns,
                                   const Clock& clock, Purpose purpose)
    : relation_(relation.id),
      subject_(fmt::format("{} \"{}\"", KindName(relation.kind), relation.name)),
      columns_(std::move(columns)),
      rule_(relation.timing.watermark.value()),
      reads_files_(
          absl::EqualsIgnoreCase(TextOption(relation.options, "connector").value_or(""), "file")),
      is_bounded_(IsBounded(relation)),
      is_for_merging_(purpose == Purpose::kMerging),
      stall_time_(is_for_merging_ ? kMergingStallTime : kStallTime),
      clock_(clock) {
  std::vector<uint32_t> read = ColumnsRead(rule_.value);
  read.push_back(rule_.column);
  std::vector<uint32_t> places(relation.columns.size());
  for (const uint32_t column : read) {
    places[column] = static_cast<uint32_t>(std::ranges::find(columns_, column) - columns_.begin());
    if (places[column] == columns_.size()) columns_.push_back(column);
  }
  rule_.column = places[rule_.column];
  rule_.value = FoldConstants(RemapColumns(std::move(rule_.value), places));
  for (const auto& [partition, offset] : relation.start) AddPartition(partition);
}

std::string WatermarkTracker::Warning() const {
  for (const auto& [number, partition] : partitions_) {
    if (!partition.warning.empty()) return partition.warning;
  }
  return {};
}

// Kafka may serve one partition for as long as it has records, so that nothing is known of another.
bool WatermarkTracker::MayHaveBacklog(int32_t partition) const {
  const PartitionProgress last =
      is_for_merging_ ? PartitionProgress::kFinishing : PartitionProgress::kBacklog;
  return activities_.at(partition).progress <= last && !partitions_.at(partition).is_idle;
}

int64_t WatermarkTracker::Greatest() const {
  int64_t greatest = value_;
  for (const auto& [number, partition] : partitions_)
    greatest = std::max(greatest, partition.value);
  return greatest;
}

std::optional<int64_t> WatermarkTracker::LeastWithBacklog() const {
  const TimePoint now = clock_.Steady();
  std::optional<int64_t> least;
  for (const auto& [number, partition] : partitions_) {
    const auto waited = now - activities_.at(number).awaited_since.value_or(now);
    const bool has_stalled = waited >= stall_time_ && waited < kStallTimesUntilRetry * stall_time_;
    if (MayHaveBacklog(number) && !has_stalled)
      least = std::min(partition.value, least.value_or(partition.value));
  }
  return least;
}

void WatermarkTracker::NoteAwaited() {
  const TimePoint now = clock_.Steady();
  const std::optional<int64_t> least = LeastWithBacklog();
  for (auto& [number, activity] : activities_) {
    if (!MayHaveBacklog(number) || partitions_.at(number).value != least) continue;
    if (!activity.awaited_since ||
        now - *activity.awaited_since >= kStallTimesUntilRetry * stall_time_)
      activity.awaited_since = now;
  }
}

std::set<int32_t> WatermarkTracker::FindPartitionsAhead() {
  const int64_t least = LeastWithBacklog().value_or(kTimestampInfinity.micros);
  std::set<int32_t> ahead;
  for (auto& [number, activity] : activities_) {
    size_t rows = 0;
    for (const Stretch& stretch : activity.recent)
      rows += stretch.watermark > least ? stretch.rows : 0;
    activity.is_ahead = !reads_files_ && rows >= kMaxRowsAhead;
    if (activity.is_ahead) ahead.insert(number);
  }
  return ahead;
}

void WatermarkTracker::AddPartition(int32_t number) {
  if (partitions_.try_emplace(number, PartitionWatermark{value_}).second)
    activities_[number].silent_since = clock_.Steady();
}

void WatermarkTracker::NoteProgress(int32_t partition, PartitionProgress progress) {
  AddPartition(partition);
  activities_.at(partition).progress = progress;
  if (progress == PartitionProgress::kBacklog) partitions_.at(partition).is_idle = false;
}

void WatermarkTracker::ForgetProgress() {
  for (auto& [number, activity] : activities_) activity.progress = PartitionProgress::kUnknown;
}

void WatermarkTracker::ReplacePartitions(const Offsets& start) {
  partitions_.clear();
  activities_.clear();
  for (const auto& [partition, offset] : start) AddPartition(partition);
}

std::vector<Column> WatermarkTracker::Stamp(const Batch& changes, const RecordOrigin& origin) {
  AddPartition(origin.partition);
  Activity& activity = activities_.at(origin.partition);
  activity.silent_since = clock_.Steady();
  activity.awaited_since.reset();
  if (activity.is_ahead) {
    // The others' records may be queued behind these.
    for (auto& [number, other] : activities_) other.awaited_since.reset();
  }
  PartitionWatermark& partition = partitions_.at(origin.partition);
  partition.is_idle = false;
  const size_t count = changes.size();
  Column arrivals = Advance(changes, origin, partition);
  std::deque<Stretch>& recent = activity.recent;
  if (recent.empty() || recent.back().rows >= kBatchRows) recent.emplace_back();
  recent.back() = {recent.back().rows + count, partition.value};
  if (recent.size() > kMaxRowsAhead / kBatchRows + 1) recent.pop_front();
  if (!origin.is_in_order) arrivals = RepeatedStamp(StampKind::kWatermark, value_, count);
  return {std::move(arrivals), changes.columns[rule_.column].As(StampType(StampKind::kEventTime)),
          OriginStamps(relation_, origin.partition, count), OffsetStamps(origin.offsets, count)};
}

// Returns the partition's watermark before each row. A row for which the expression is NULL or
// fails leaves it where it is.
Column WatermarkTracker::Advance(const Batch& changes, const RecordOrigin& origin,
                                 PartitionWatermark& partition) {
  RowErrors errors;
  const Column computed = Evaluate({&rule_.value, 1}, changes, {}, &errors)[0];
  const std::span<const int64_t> values = computed.values<int64_t>();
  const std::span<const int64_t> times = changes.columns[rule_.column].values<int64_t>();
  const bool has_limit = rule_.max_ahead_ms > 0;
  const int64_t horizon =
      WallTime(clock_).micros + (has_limit ? rule_.max_ahead_ms * 1000 : kLeapMicros);

  ColumnBuilder stamps(StampType(StampKind::kWatermark), changes.size());
  const std::span<int64_t> arrivals = stamps.Extend<int64_t>(changes.size());
  for (size_t row = 0; row < arrivals.size(); ++row) {
    arrivals[row] = partition.value;
    if (values[row] <= partition.value || changes.weights[row] < 0 || computed.IsNull(row))
      continue;
    if (std::max(values[row], times[row]) > horizon) [[unlikely]] {
      if (has_limit) continue;
      if (values[row] > horizon && values[row] - kLeapMicros > partition.value)
        ReportLeap(times[row], origin, row, partition);
    }
    partition.value = values[row];
  }
  return stamps.Finish();
}

void WatermarkTracker::ReportLeap(int64_t time, const RecordOrigin& origin, size_t row,
                                  PartitionWatermark& partition) const {
  if (is_for_merging_ || !partition.warning.empty()) return;
  std::string date;
  AppendText(RepeatedStamp(StampKind::kEventTime, time, 1), 0, date);
  const std::string record =
      origin.offsets.empty()
          ? "a row"
          : fmt::format("offset {} of partition {}", origin.offsets[row], origin.partition);
  partition.warning =
      fmt::format("{} of {} is dated {}, and has moved the watermark far into the future", record,
                  subject_, date);
  spdlog::warn("{}", partition.warning);
}

void WatermarkTracker::Settle(bool is_cut_off) {
  const TimePoint now = clock_.Steady();
  const std::chrono::milliseconds timeout(rule_.idle_timeout_ms);
  std::optional<int64_t> least;
  int64_t greatest = kNoWatermark;
  bool all_idle = !partitions_.empty() && !is_cut_off;
  for (auto& [number, partition] : partitions_) {
    Activity& activity = activities_.at(number);
    const bool is_at_end = activity.progress == PartitionProgress::kAtEnd;
    if (is_cut_off) activity.silent_since = now;
    if (timeout.count() > 0 && is_at_end && now - activity.silent_since >= timeout)
      partition.is_idle = true;
    partition.counts = !partition.is_idle && !(reads_files_ && is_at_end);
    if (partition.counts) least = std::min(partition.value, least.value_or(partition.value));
    if (!partition.warning.empty() && partition.value <= WallTime(clock_).micros)
      partition.warning.clear();
    greatest = std::max(greatest, partition.value);
    all_idle = all_idle && partition.is_idle;
  }
  const auto has_ended = [](const auto& entry) {
    return entry.second.progress == PartitionProgress::kAtEnd;
  };
  const bool is_over = is_bounded_ && std::ranges::all_of(activities_, has_ended);
  Raise(is_over ? kTimestampInfinity.micros : least.value_or(greatest));
  if (!std::exchange(is_idle_, all_idle)) followed_to_ = now;
  if (is_idle_ && rule_.follows_clock) FollowClock(now);
}

// By whole seconds, since each move is a commit.
void WatermarkTracker::FollowClock(TimePoint now) {
  const auto passed = std::chrono::floor<std::chrono::seconds>(now - followed_to_);
  followed_to_ += passed;
  const int64_t followed = std::chrono::microseconds(passed).count();
  if (IsFinite(Timestamp{value_})) Raise(value_ + followed);
}

void WatermarkTracker::Raise(int64_t value) {
  value_ = std::max(value_, value);
  for (auto& [number, partition] : partitions_) partition.value = std::max(partition.value, value_);
}

void WatermarkTracker::Save(std::string& out) const {
  AppendVarint(ZigZag(value_), out);
  AppendVarint(partitions_.size(), out);
  for (const auto& [number, partition] : partitions_) {
    AppendVarint(static_cast<uint64_t>(number), out);
    AppendVarint(ZigZag(partition.value), out);
    AppendSized(partition.warning, out);
  }
}

void WatermarkTracker::Load(const char*& in) {
  value_ = UnZigZag(ReadVarint(in));
  for (uint64_t left = ReadVarint(in); left > 0; --left) {
    const auto number = static_cast<int32_t>(ReadVarint(in));
    AddPartition(number);
    partitions_.at(number).value = UnZigZag(ReadVarint(in));
    partitions_.at(number).warning = ReadSized(in);
  }
}

}  // namespace freshet
