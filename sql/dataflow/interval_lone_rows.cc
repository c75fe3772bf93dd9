#include "sql/dataflow/interval_lone_rows.h"

#include <array>
#include <mutex>

#include "sql/dataflow/bucketed_rows.h"
#include "sql/dataflow/frontiers.h"
#include "sql/dataflow/row_emitter.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

struct LoneSide {
  const IntervalJoin& node() const { return *TimeNodeOf<IntervalJoin>(join); }
  std::optional<FrontierId> expiry() const {
    return side == 0 ? node().left_expiry : node().right_expiry;
  }

  std::vector<TimedRow> TimesOf(const Batch& rows) const {
    const Column& time = rows.columns[side == 0 ? node().left_time : node().right_time];
    std::vector<TimedRow> timed(rows.size());
    for (uint32_t row = 0; row < rows.size(); ++row)
      timed[row] = {row, time.IsNull(row) ? INT64_MIN : time.values<int64_t>()[row]};
    return timed;
  }

  const Plan& join;
  size_t side;
  const JobContext& context;
  storage::KeyspaceId keyspace;
  Outlet outlet;
};

class LoneRowWriter {
 public:
  explicit LoneRowWriter(const LoneSide& lone)
      : kind_(lone.node().join.kind), emitters_{Emitter(lone, false), Emitter(lone, true)} {}

  void Add(std::string_view row, int64_t weight, bool matched) {
    if (weight == 0 || !HasLoneRows(kind_, matched)) return;
    emitters_[matched ? 1 : 0].Add(copies_.Copy(row), weight);
    if (copies_.bytes() > kBatchBytes) Emit();
  }

  void Emit() {
    for (RowEmitter& emitter : emitters_) emitter.Emit();
    copies_ = Arena();
  }

 private:
  static RowEmitter Emitter(const LoneSide& lone, bool matched) {
    return {lone.join.inputs[lone.side].types, [&lone, matched](const Batch& rows) {
              lone.outlet.Emit(LoneRows(lone.join, lone.side, rows, matched));
            }};
  }

  JoinKind kind_;
  Arena copies_;
  std::array<RowEmitter, 2> emitters_;
};

// In its queue, each row follows the empty items that stand for its pairs.
class AwaitedLoneRows final : public Operator {
 public:
  explicit AwaitedLoneRows(const LoneSide& lone)
      : lone_(lone), queue_(lone.context, lone.keyspace) {}

  void Push(size_t port, const Batch& changes) override {
    const ByteRows rows = EncodeRows(changes.columns, changes.size());
    const std::vector<TimedRow> times = lone_.TimesOf(changes);
    const bool are_pairs = port == kMatchedRowsPort;
    std::string order;
    const std::lock_guard lock(mutex_);
    for (const auto& [row, time] : times) {
      order.assign(rows[row]).push_back(are_pairs ? '\0' : '\1');
      queue_.Add(time, order, are_pairs ? "" : rows[row], changes.weights[row]);
    }
  }

  void Finish() override {
    LoneRowWriter output(lone_);
    std::string last_item;
    int64_t pairs = 0;
    const auto visit = [&](int64_t /*time*/, std::string_view item, int64_t weight) {
      if (!last_item.empty() && item != last_item) pairs = 0;
      last_item = item;
      if (item.empty()) {
        pairs += weight;
      } else {
        output.Add(item, weight, pairs != 0);
      }
    };
    queue_.Release(lone_.context.frontiers[*lone_.expiry()], visit);
    output.Emit();
  }

 private:
  LoneSide lone_;
  std::mutex mutex_;  // Guards the queue in Push.
  TimeQueue queue_;
};

class LoneRowShard final : public Shard {
 public:
  explicit LoneRowShard(const LoneSide& lone)
      : lone_(lone),
        writer_(lone.context, lone.keyspace),
        last_time_(LastTimeStored(writer_.Head())),
        last_incomplete_(last_time_) {}

  void Count(size_t port, const HashedKeys& keys, std::span<const uint32_t> rows,
             std::span<const int64_t> weights) {
    const std::vector<uint32_t> numbers = index_.Insert(keys, rows);
    LoadNewEntries();
    ++stamp_;
    for (size_t i = 0; i < rows.size(); ++i) {
      Entry& entry = entries_[numbers[i]];
      if (!std::exchange(entry.changed, true)) changed_.push_back({numbers[i], entry.counts});
      (port == kMatchedRowsPort ? entry.counts.pairs : entry.counts.copies) += weights[rows[i]];
      entry.last_used = stamp_;
    }
  }

  void Flush() override {
    LoneRowWriter output(lone_);
    for (const auto& [number, before] : changed_) {
      entries_[number].changed = false;
      const Counts now = entries_[number].counts;
      if (now == before) continue;
      Save(index_.key(number), now);
      const std::string_view row = index_.key(number).substr(sizeof(int64_t));
      const bool flips = before.matched() != now.matched();
      if (flips) output.Add(row, -before.copies, before.matched());
      output.Add(row, flips ? now.copies : now.copies - before.copies, now.matched());
    }
    changed_.clear();
    output.Emit();
    writer_.Stage();
  }

  // Returns the first time that was written since the last call. An entry that stays in the cache
  // after it has expired does no harm.
  int64_t EndStep(int64_t frontier) {
    first_live_ = frontier;
    if (IsWorthSweeping(bytes(), swept_bytes_)) KeepUsedAfter(0);
    return std::exchange(first_written_, INT64_MAX);
  }

  void Evict() override {
    std::vector<UseStamp> stamps;
    stamps.reserve(entries_.size());
    for (const Entry& entry : entries_) stamps.push_back(entry.last_used);
    last_incomplete_ = last_time_;
    KeepUsedAfter(MedianStamp(std::move(stamps)));
  }

  size_t bytes() const override {
    return index_.bytes() + entries_.capacity() * sizeof(Entry) +
           changed_.capacity() * sizeof(Change);
  }

 private:
  struct Counts {
    bool operator==(const Counts&) const = default;
    bool matched() const { return pairs != 0; }

    int64_t copies = 0;
    int64_t pairs = 0;
  };

  struct Entry {
    Counts counts;
    UseStamp last_used = 0;
    bool changed = false;
  };

  struct Change {
    uint32_t number;
    Counts before;
  };

  void LoadNewEntries() {
    std::vector<std::string_view> keys;
    std::vector<uint32_t> numbers;
    for (auto number = static_cast<uint32_t>(entries_.size()); number < index_.size(); ++number) {
      if (ReadTimeKey(index_.key(number)) > last_incomplete_) continue;
      keys.push_back(index_.key(number));
      numbers.push_back(number);
    }
    entries_.resize(index_.size());
    if (keys.empty()) return;
    writer_.Head().MultiGet(keys, [&](size_t i, std::string_view stored) {
      const char* in = stored.data();
      Counts& counts = entries_[numbers[i]].counts;
      counts.copies = UnZigZag(ReadVarint(in));
      counts.pairs = UnZigZag(ReadVarint(in));
    });
  }

  void Save(std::string_view key, Counts counts) {
    first_written_ = std::min(first_written_, ReadTimeKey(key));
    last_time_ = std::max(last_time_, ReadTimeKey(key));
    if (counts == Counts()) {
      writer_.run().Delete(key);
    } else {
      char stored[2 * kMaxVarintBytes];
      const char* end =
          WriteVarint(ZigZag(counts.pairs), WriteVarint(ZigZag(counts.copies), stored));
      writer_.run().Put(key, {stored, end});
    }
    writer_.StageIfLarge();
  }

  void KeepUsedAfter(UseStamp stamp) {
    KeyIndex index;
    std::vector<Entry> kept;
    for (uint32_t number = 0; number < entries_.size(); ++number) {
      const Entry& entry = entries_[number];
      const std::string_view key = index_.key(number);
      if (entry.last_used <= stamp || entry.counts == Counts() || ReadTimeKey(key) < first_live_)
        continue;
      index.Insert(key, HashBytes(key));
      kept.push_back(entry);
    }
    index_ = std::move(index);
    entries_ = std::move(kept);
    changed_.shrink_to_fit();
    swept_bytes_ = bytes();
  }

  const LoneSide& lone_;
  StateWriter writer_;
  KeyIndex index_;
  std::vector<Entry> entries_;
  std::vector<Change> changed_;
  UseStamp stamp_ = 0;
  int64_t last_time_;        // No stored key is later.
  int64_t last_incomplete_;  // Every stored key of a later time is in the index.
  int64_t first_live_ = INT64_MIN;
  int64_t first_written_ = INT64_MAX;
  size_t swept_bytes_ = 0;
};

class CorrectedLoneRows final : public ShardedOperator {
 public:
  explicit CorrectedLoneRows(const LoneSide& lone) : ShardedOperator(lone.context), lone_(lone) {
    for (size_t i = 0; i < UsualShardCount(); ++i) AddShard(std::make_unique<LoneRowShard>(lone_));
  }

  void Push(size_t port, const Batch& changes) override {
    const HashedKeys keys(
        LedByTimes(EncodeRows(changes.columns, changes.size()), lone_.TimesOf(changes)));
    Route(keys, AllRows(changes.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<LoneRowShard&>(shard).Count(port, keys, rows, changes.weights);
    });
  }

  void Finish() override {
    ShardedOperator::Finish();
    const int64_t frontier = lone_.expiry() ? lone_.context.frontiers[*lone_.expiry()] : INT64_MIN;
    ForEachShard([&](Shard& shard) {
      first_stored_ = std::min(first_stored_, static_cast<LoneRowShard&>(shard).EndStep(frontier));
    });
    if (first_stored_ < frontier)
      DropTimes(lone_.context.store, lone_.keyspace, std::exchange(first_stored_, frontier),
                frontier);
  }

 private:
  LoneSide lone_;
  int64_t first_stored_ = INT64_MIN;  // No stored key is earlier.
};

}  // namespace

std::unique_ptr<Operator> MakeIntervalLoneRows(const Plan& join, size_t side,
                                               const JobContext& context,
                                               storage::KeyspaceId keyspace, Outlet outlet) {
  const LoneSide lone{join, side, context, keyspace, outlet};
  if (lone.node().waits) return std::make_unique<AwaitedLoneRows>(lone);
  return std::make_unique<CorrectedLoneRows>(lone);
}

}  // namespace freshet
