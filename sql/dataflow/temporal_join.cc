#include "sql/dataflow/temporal_join.h"

#include <array>
#include <atomic>
#include <mutex>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/frontiers.h"
#include "sql/dataflow/keyed_operator.h"
#include "sql/dataflow/matchable_rows.h"
#include "sql/dataflow/meetings.h"
#include "sql/dataflow/window_frames.h"
#include "sql/plan/time_nodes.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr uint16_t kVersionQueuePart = 2;

// An item of the queue. Those of one time leave it in the order of their kinds.
struct TemporalEvent {
  // The numbers are stored.
  enum class Kind : uint8_t { kVersion = 0, kLeftRow = 1, kTimelessLeftRow = 2 };

  static TemporalEvent Decode(std::string_view item) {
    const char* in = item.data() + 1;
    TemporalEvent event{static_cast<Kind>(item[0])};
    for (std::string_view* part : {&event.key, &event.rank, &event.row}) *part = ReadSized(in);
    return event;
  }

  Kind kind;
  std::string_view key;
  std::string_view rank;  // Of a version: its time and its ties.
  std::string_view row;   // Empty for a delete.
};

// Orders versions by arrival, across restarts too.
struct VersionNumber {
  int64_t epoch = 0;
  int64_t count = 0;
};

// Thread-safe, but for Release.
class TemporalQueue {
 public:
  TemporalQueue(const JobContext& context, OperatorId node)
      : epoch_(context.epoch),
        queue_(context, StateKeyspace(context.job, node, kVersionQueuePart)) {}

  VersionNumber NextNumber() { return {static_cast<int64_t>(epoch_), ++count_}; }

  void AddLeftRow(int64_t time, const TemporalEvent& event, int64_t weight) {
    Add(time, {0, static_cast<int64_t>(HashBytes(event.row))}, event, weight);
  }

  void Add(int64_t time, VersionNumber number, const TemporalEvent& event, int64_t weight) {
    const std::lock_guard lock(mutex_);
    order_.assign(1, static_cast<char>(event.kind));
    item_ = order_;
    for (const int64_t part : {number.epoch, number.count}) AppendTimeKey(part, order_);
    for (const std::string_view part : {event.key, event.rank, event.row}) AppendSized(part, item_);
    queue_.Add(time, order_, item_, weight);
  }

  void Release(int64_t end, const TimeQueue::Visit& visit) { queue_.Release(end, visit); }

 private:
  const uint64_t& epoch_;
  std::atomic<int64_t> count_ = 0;
  std::mutex mutex_;  // Guards the rest.
  TimeQueue queue_;
  std::string order_;
  std::string item_;
};

struct KeyVersion final : KeyState {
  void Load(std::string_view stored) override {
    const char* in = stored.data();
    for (int64_t* number : Numbers(*this)) *number = UnZigZag(ReadVarint(in));
    rank = ReadSized(in);
    row = ReadSized(in);
  }

  void Save(std::string& out) const override {
    if (row.empty() && last_queued == INT64_MIN && copies == 0) return;
    for (const int64_t* number : Numbers(*this)) AppendVarint(ZigZag(*number), out);
    AppendSized(rank, out);
    AppendSized(row, out);
  }

  size_t bytes() const override { return sizeof(*this) + rank.capacity() + row.capacity(); }

  template <typename Self>
  static auto Numbers(Self& self) -> std::array<decltype(&self.copies), 6> {
    return {&self.last_queued, &self.copies,           &self.end,
            &self.end_commit,  &self.end_number.epoch, &self.end_number.count};
  }

  std::string rank;
  std::string row;  // Empty if there is none.

  int64_t last_queued = INT64_MIN;  // Of the times of its versions that are in the queue.
  int64_t copies = 0;               // Its rows in an input that takes them back.

  // Of its last change, if that is a delete without a time and is still in the queue.
  int64_t end = kNever;
  int64_t end_commit = 0;
  VersionNumber end_number;
};

struct RightChange {
  std::string_view key;
  std::string_view ties;
  std::string_view row;         // Empty for a delete.
  std::optional<int64_t> time;  // Only a delete may lack one.
  int64_t watermark;
  int64_t weight;
  int64_t commit;  // The two halves of an update have the same: their record's offset, or epoch.
};

struct DueEvent {
  TemporalEvent event;
  int64_t time;
  int64_t weight;
  std::string_view met;  // By a left row.
};

class VersionShard final : public KeyedShard {
 public:
  VersionShard(const Home& home, TemporalQueue& queue, bool takes_back)
      : KeyedShard(home), queue_(queue), takes_back_(takes_back) {}

  void Receive(const HashedKeys& keys, std::span<const uint32_t> rows,
               std::span<const RightChange> changes) {
    const std::vector<uint32_t> entries = Touch(keys, rows);
    for (size_t i = 0; i < rows.size(); ++i)
      Receive(changes[rows[i]], state<KeyVersion>(entries[i]));
  }

  void Apply(const HashedKeys& keys, std::span<const uint32_t> rows, std::span<DueEvent> events,
             Arena& copies) {
    const std::vector<uint32_t> entries = Read(keys, rows);
    for (size_t i = 0; i < rows.size(); ++i) {
      DueEvent& due = events[rows[i]];
      auto& current = state<KeyVersion>(entries[i]);
      if (due.event.kind == TemporalEvent::Kind::kLeftRow) due.met = copies.Copy(current.row);
      if (due.event.kind != TemporalEvent::Kind::kVersion) continue;
      Replace(due, current);
      MarkChanged(entries[i]);
      Measure(entries[i]);
    }
  }

 private:
  std::unique_ptr<KeyState> NewState() override { return std::make_unique<KeyVersion>(); }

  void Receive(const RightChange& change, KeyVersion& key) {
    if (takes_back_) key.copies += change.weight;
    if (change.weight < 0 && key.copies != 0) return;
    if (change.weight < 0 || !change.time) {
      key.end = std::max({change.time.value_or(INT64_MIN), change.watermark, key.last_queued});
      key.last_queued = key.end;
      key.end_commit = change.commit;
      key.end_number = queue_.NextNumber();
      return QueueEnd(change.key, key, 1);
    }
    int64_t start = std::max(*change.time, change.watermark);
    if (key.end != kNever) {
      if (takes_back_ && change.commit == key.end_commit) {
        QueueEnd(change.key, key, -1);
      } else {
        start = std::max(start, key.end);
      }
      key.end = kNever;
    }
    key.last_queued = std::max(key.last_queued, start);
    rank_.clear();
    AppendTimeKey(*change.time, rank_);
    rank_ += change.ties;
    queue_.Add(start, queue_.NextNumber(),
               {TemporalEvent::Kind::kVersion, change.key, rank_, change.row}, 1);
  }

  // It has no rank, and ends any version.
  void QueueEnd(std::string_view key, const KeyVersion& version, int64_t weight) {
    queue_.Add(version.end, version.end_number, {TemporalEvent::Kind::kVersion, key}, weight);
  }

  static void Replace(const DueEvent& due, KeyVersion& current) {
    if (current.last_queued <= due.time) current.last_queued = INT64_MIN;
    if (current.end <= due.time) current.end = kNever;
    if (!due.event.rank.empty() && due.event.rank < current.rank) return;
    current.row = due.event.row;
    current.rank = due.event.row.empty() ? "" : due.event.rank;
  }

  TemporalQueue& queue_;
  bool takes_back_;
  std::string rank_;  // Scratch.
};

class TemporalJoinOperator final : public KeyedOperator {
 public:
  TemporalJoinOperator(const Plan& plan, const JobContext& context, FailedRows& failed,
                       Outlet outlet)
      : KeyedOperator(context, plan.id, std::nullopt),
        node_(*TimeNodeOf<TemporalJoin>(plan)),
        frontiers_(context.frontiers),
        epoch_(context.epoch),
        failed_(failed),
        outlet_(outlet),
        queue_(context, plan.id),
        meetings_(plan, &failed) {
    for (size_t i = 0; i < UsualShardCount(); ++i)
      AddShard(std::make_unique<VersionShard>(home(), queue_, !node_.deleted));
  }

  void Push(size_t port, const Batch& changes) override {
    const ByteRows rows = EncodeRows(changes.columns, changes.size());
    if (port == 0) return QueueLeftRows(changes, rows);
    QueueVersions(changes, rows);
  }

  void Finish() override {
    std::vector<DueEvent> due;
    Arena items;
    queue_.Release(frontiers_[node_.frontier],
                   [&](int64_t time, std::string_view item, int64_t weight) {
                     due.push_back({TemporalEvent::Decode(items.Copy(item)), time, weight});
                     if (due.size() < kBatchRows && items.bytes() < kBatchBytes) return;
                     Apply(due);
                     due.clear();
                     items = Arena();
                   });
    Apply(due);
    KeyedOperator::Finish();
  }

 private:
  void QueueLeftRows(const Batch& changes, const ByteRows& rows) {
    using enum TemporalEvent::Kind;
    const ByteRows keys = EncodeKeys(changes.Select(node_.join.left_keys).columns, changes.size());
    const Column& times = changes.columns[*node_.left_time];
    for (size_t row = 0; row < changes.size(); ++row) {
      const bool has_time = !times.IsNull(row);
      queue_.AddLeftRow(has_time ? times.values<int64_t>()[row] : INT64_MIN,
                        {has_time ? kLeftRow : kTimelessLeftRow, keys[row], "", rows[row]},
                        changes.weights[row]);
    }
  }

  void QueueVersions(const Batch& batch, const ByteRows& rows) {
    const HashedKeys keys(batch, node_.join.right_keys);
    const ByteRows ties = EncodeSortKeys(batch, node_.ties);
    const Column& times = batch.columns[*node_.right_time];
    std::vector<RightChange> changes(batch.size());
    std::vector<uint32_t> usable;
    RowErrors errors;
    for (const uint32_t row : MatchableRows(batch, node_.join, node_.join.right_keys)) {
      const bool deleted = node_.deleted && batch.columns[*node_.deleted].values<bool>()[row];
      if (times.IsNull(row) && !deleted) {
        errors.push_back(
            {row, {SqlState::kNullValueNotAllowed, "version in a temporal join has no time"}});
        continue;
      }
      RightChange& change = changes[row];
      change = {keys.keys[row], ties[row],          deleted ? "" : rows[row],     {},
                INT64_MIN,      batch.weights[row], ~static_cast<int64_t>(epoch_)};
      if (!times.IsNull(row)) change.time = times.values<int64_t>()[row];
      if (node_.right_watermark)
        change.watermark = batch.columns[*node_.right_watermark].values<int64_t>()[row];
      if (node_.right_offset && !batch.columns[*node_.right_offset].IsNull(row))
        change.commit = batch.columns[*node_.right_offset].values<int64_t>()[row];
      usable.push_back(row);
    }
    failed_.Add(batch, errors);
    Route(keys, usable, [&](Shard& shard, std::span<const uint32_t> part) {
      static_cast<VersionShard&>(shard).Receive(keys, part, changes);
    });
  }

  void Apply(std::span<DueEvent> events) {
    std::vector<std::string_view> event_keys;
    event_keys.reserve(events.size());
    for (const DueEvent& due : events) event_keys.push_back(due.event.key);
    const HashedKeys keys(PackKeys(event_keys));
    Arena copies;
    Route(keys, AllRows(events.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<VersionShard&>(shard).Apply(keys, rows, events, copies);
    });
    for (const DueEvent& due : events) {
      if (due.event.kind == TemporalEvent::Kind::kVersion) continue;
      meetings_.Add(due.event.row, due.weight, due.met);
      if (meetings_.IsFull()) outlet_.Emit(meetings_.Take());
    }
    outlet_.Emit(meetings_.Take());
  }

  const TemporalJoin& node_;
  const Frontiers& frontiers_;
  const uint64_t& epoch_;
  FailedRows& failed_;
  Outlet outlet_;
  TemporalQueue queue_;
  Meetings meetings_;
};

}  // namespace

std::unique_ptr<Operator> MakeTemporalJoinOperator(const Plan& plan, const JobContext& context,
                                                   FailedRows& failed, Outlet outlet) {
  return std::make_unique<TemporalJoinOperator>(plan, context, failed, outlet);
}

}  // namespace freshet
