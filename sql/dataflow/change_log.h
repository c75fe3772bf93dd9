// A stored relation's changes, for the jobs that read it. Those of the epoch under way are held in
// memory while they fit. They go to the store when they do not, or when someone is behind on them.
//
// Stored form: (epoch, sequence) -> a column chunk. If LogsStamps, the stamps are its first
// columns, so that ALTER TABLE can add others after the last.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/plan/relation_id.h"
#include "sql/types/batch.h"
#include "storage/runtime/memory_budget.h"
#include "storage/store/store.h"

namespace freshet {

struct LogPosition {
  auto operator<=>(const LogPosition&) const = default;
  std::string Key() const;
  static LogPosition FromKey(std::string_view key);

  uint64_t epoch = 0;
  uint64_t sequence = 0;
};

struct Layout;

// What the batches in a relation's log hold.
struct LogShape {
  explicit LogShape(const Layout& layout);

  std::vector<uint32_t> PlacesOf(std::span<const uint32_t> columns) const;

  std::vector<Type> types;
  uint32_t stamps = 0;  // How many of them lead.
};

class ChangeLog {
 public:
  // `epoch` is the number of the epoch under way. It, `store` and `budget` outlive the log.
  ChangeLog(RelationId relation, storage::Store& store, MemoryBudget& budget,
            const uint64_t& epoch);

  // Thread-safe.
  void Add(const Batch& changes);

  LogPosition EpochStart() const { return {epoch_, 0}; }
  bool ChangedThisEpoch() const { return !held_.empty() || next_sequence_ > 0; }

  // Gives `columns` of the changes from `from` on to `consume`, and stops some time after that
  // returns false: only between epochs, since part of one can take back rows that never were.
  // Returns where to go on, or nothing once all that was added has been given. `types`
  // are those of the columns that the relation had when the reader was planned.
  using Consume = std::function<bool(Batch)>;
  std::optional<LogPosition> Read(LogPosition from, std::span<const Type> types,
                                  std::span<const uint32_t> columns, const Consume& consume);

  // Puts all of this epoch's changes in the store, and returns what they take there.
  size_t StoreEpoch();

  // Forgets this epoch's changes, after a failed step's writes have been discarded from the store.
  void ForgetEpoch();

  // EndEpoch keeps only the changes that were asked for since it was last called.
  void Retain(LogPosition from) { needed_ = std::min(from, needed_.value_or(from)); }
  void EndEpoch();

 private:
  void WriteHeld();

  storage::KeyspaceId keyspace_;
  storage::Store& store_;
  MemoryBudget& budget_;
  const uint64_t& epoch_;

  std::mutex mutex_;         // Guards the rest in Add.
  std::vector<Batch> held_;  // They follow those that are stored.
  Reservation memory_;
  uint64_t next_sequence_ = 0;
  size_t stored_bytes_ = 0;  // Of this epoch.
  std::optional<LogPosition> needed_;
  // The store holds nothing before this, or nothing at all.
  std::optional<LogPosition> stored_from_;
};

}  // namespace freshet
