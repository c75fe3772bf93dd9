// The frame of a stateful operator: keys are split into shards by hash, and each shard is a
// write-back cache over the operator's keyspaces. Shards exist only in memory, so their number
// can differ from one start to the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/operator.h"
#include "sql/plan/time_column.h"

namespace freshet {

// A few milliseconds of work, and enough for a run that is worth keeping.
inline constexpr size_t kEntriesPerRelease = 16'384;

// An operator that can drop keys for a state_ttl (idle_keys.h).
class Forgetter {
 public:
  virtual ~Forgetter() = default;

  // Drops what its append-only inputs have given for these keys, which are distinct. With
  // `retracts`, their results are taken back.
  virtual void Forget(const HashedKeys& keys, bool retracts) = 0;
};

// Used by one thread at a time.
class Shard {
 public:
  virtual ~Shard() = default;

  // Hands on what is held back, and stages every changed entry. It may run in mid-step.
  virtual void Flush() = 0;

  // Flushes about kEntriesPerRelease entries, and returns whether that left any.
  virtual bool FlushSome() {
    Flush();
    return false;
  }

  // After a flush, forgets the entries that were used longest ago: half of them or more.
  virtual void Evict() = 0;

  // After a flush, may forget the entries whose keys are less than `key`. They are never used
  // again.
  virtual void ForgetBefore(std::string_view /*key*/) {}

  // After a flush, does its share of Forgetter::Forget.
  virtual void Forget(const HashedKeys& keys, std::span<const uint32_t> rows, bool retracts);

  virtual size_t bytes() const = 0;
};

class ShardedOperator : public Operator, public Forgetter {
 public:
  void Forget(const HashedKeys& keys, bool retracts) final;
  void Finish() override;
  bool Release() final;
  size_t cache_bytes() const final;
  void Evict() final;

 protected:
  explicit ShardedOperator(const JobContext& context) : context_(context) {}

  size_t UsualShardCount() const;
  void AddShard(std::unique_ptr<Shard> shard);

  // Has Finish drop every key that starts with a time before `expiry`, if there is one.
  void ExpireKeys(std::optional<FrontierId> expiry, std::vector<storage::KeyspaceId> keyspaces);

  // Calls visit(shard) for each in turn. Not while batches are pushed.
  void ForEachShard(const std::function<void(Shard&)>& visit);

  // Calls process(shard, its share of `rows`) under each shard's lock. It may emit: locks are
  // then taken from the leaves towards the root, so they cannot deadlock.
  using Process = std::function<void(Shard&, std::span<const uint32_t>)>;
  void Route(const HashedKeys& keys, std::span<const uint32_t> rows, const Process& process);

 private:
  struct Slot {
    std::mutex mutex;  // Guards the rest.
    std::unique_ptr<Shard> shard;
    Reservation memory;
    size_t unflushed_rows = 0;
    size_t swept_bytes = 0;  // Its size when it last forgot the keys that have expired.
  };

  void Run(Slot& slot, std::span<const uint32_t> rows, const Process& process);
  void DropExpired();

  const JobContext& context_;
  std::vector<std::unique_ptr<Slot>> slots_;  // A power of two.
  std::optional<FrontierId> expiry_;
  std::vector<storage::KeyspaceId> expiring_;
  std::string expired_before_;
};

// Orders a shard's entries by use. A stamp counts the batches that the shard has seen.
using UseStamp = uint64_t;

// The stamp that an entry must exceed to stay through an eviction.
UseStamp MedianStamp(std::vector<UseStamp> stamps);

// Whether so many entries were emptied that the index is worth building again without them.
inline bool IsMostlyEmptied(size_t emptied, size_t entries) {
  return emptied > 1024 && 2 * emptied > entries;
}

}  // namespace freshet
