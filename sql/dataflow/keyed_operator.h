// The frame of an operator that keeps one object for each key, and wakes it when a frontier passes
// the time that it asks for.
//
// Stored form: key -> the time of its alarm, and its object. Alarms are a TimeQueue of keys. One is
// never taken back, and none is set while an earlier one stands, so a busy key seldom writes any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/sharded_operator.h"
#include "sql/dataflow/time_queue.h"

namespace freshet {

inline constexpr int64_t kNever = INT64_MAX;

// It is written whole in each step that touches it, so it should stay small.
class KeyState {
 public:
  virtual ~KeyState() = default;

  virtual void Load(std::string_view stored) = 0;
  virtual void Save(std::string& out) const = 0;  // A key that appends nothing is erased.
  virtual int64_t due() const { return kNever; }
  virtual size_t bytes() const = 0;  // In constant time.
};

struct Alarms {
  std::mutex mutex;  // Guards the queue, which the shards share.
  TimeQueue queue;
};

class KeyedShard : public Shard {
 public:
  // What a shard needs of its operator.
  struct Home {
    const JobContext& context;
    storage::KeyspaceId keyspace;
    Alarms& alarms;
    bool complete;  // The keyspace is empty.
  };

  void Flush() final;
  void Evict() final;
  size_t bytes() const override;

  void SetAlarms();
  void Ring(const HashedKeys& keys, std::span<const uint32_t> rows, int64_t frontier);

 protected:
  explicit KeyedShard(const Home& home);

  // The entries of the keys of `rows`, which last until the next flush. All will be saved.
  std::vector<uint32_t> Touch(const HashedKeys& keys, std::span<const uint32_t> rows);

  // Likewise, but only those that are then given to MarkChanged will be saved.
  std::vector<uint32_t> Read(const HashedKeys& keys, std::span<const uint32_t> rows);
  void MarkChanged(uint32_t entry);

  template <typename State>
  State& state(uint32_t entry) {
    return static_cast<State&>(*entries_[entry].state);
  }
  std::string_view key_of(uint32_t entry) const { return index_.key(entry); }

  // Counts a changed entry's bytes again. A flush does so too.
  void Measure(uint32_t entry);

  virtual std::unique_ptr<KeyState> NewState() = 0;

  // For distinct entries that are due before `frontier`. Afterwards none of them is.
  virtual void Wake(std::span<const uint32_t> /*entries*/, int64_t /*frontier*/) {}

  // Before the changed entries are saved. It hands on what is held back.
  virtual void BeginFlush(std::span<const uint32_t> /*changed*/) {}

 private:
  struct Entry {
    std::unique_ptr<KeyState> state;
    int64_t alarm = kNever;
    UseStamp last_used = 0;
    size_t bytes = 0;
    bool changed = false;
    bool stored = false;
  };

  void LoadFrom(size_t first);
  void KeepUsedAfter(UseStamp stamp);

  StateWriter writer_;
  Alarms& alarms_;
  bool complete_;  // Every stored key is in the index, so a new one needs no look-up.
  KeyIndex index_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> changed_;
  size_t state_bytes_ = 0;
  size_t emptied_ = 0;
  UseStamp stamp_ = 0;
};

class KeyedOperator : public ShardedOperator {
 public:
  // Wakes the keys that are due, and flushes.
  void Finish() override;

 protected:
  // It uses two parts of the node's keyspaces. Without a frontier nothing is woken.
  KeyedOperator(const JobContext& context, OperatorId node, std::optional<FrontierId> frontier,
                uint16_t first_part = 0);

  KeyedShard::Home home() { return {job_, keyspace_, alarms_, complete_}; }

 private:
  void WakeDue(int64_t frontier);

  const JobContext& job_;
  storage::KeyspaceId keyspace_;
  std::optional<FrontierId> frontier_;
  Alarms alarms_;
  bool complete_;
};

}  // namespace freshet
