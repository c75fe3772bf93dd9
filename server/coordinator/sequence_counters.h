// Where each sequence stands. What is stored is a position some way ahead, so that a crash skips
// values and repeats none, and most draws need no write. Every commit stores what has moved.
//
// Stored form, in kSequencesKeyspace, by counter: the value and is_called, as varints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "sql/catalog/catalog.h"
#include "storage/store/store.h"

namespace freshet {

// Recover, Forget and Stage belong to the loop, and the rest is thread-safe.
class SequenceCounters {
 public:
  struct Reading {
    SequencePosition position;
    uint64_t reserved = 0;  // How many more values the stored position covers.
  };

  explicit SequenceCounters(storage::Store& store) : store_(store) {}  // `store` outlives this.

  // Removes the counters of sequences that were never committed.
  void Recover(const Catalog& catalog);

  // Fills `values` with the next ones. Throws 2200H if there are too few.
  void Draw(const Relation& sequence, std::span<int64_t> values);
  void Set(const SequenceDefinition& sequence, SequencePosition position);
  Reading Read(const SequenceDefinition& sequence) const;

  // Nothing if a crash could not undo what was drawn or set. Otherwise a mark, which is to be given
  // to NoteStored once a commit that was asked for after this call is durable.
  std::optional<uint64_t> AwaitsStoring(RelationId counter) const;
  void NoteStored(RelationId counter, uint64_t mark);

  // Has the next commit store the exact positions, so that a restart skips nothing. False if it
  // has nothing to store.
  bool ReleaseReserves();

  void Forget(RelationId counter);
  void Stage();

 private:
  struct Counter {
    SequencePosition position;
    SequencePosition ahead;  // What is stored, or is to be.

    // These count moves since the process began.
    uint64_t moves = 0;
    uint64_t covered = 0;  // By `ahead`.
    uint64_t durable = 0;  // By what is known to be on disk.
  };

  Counter& CounterOf(const SequenceDefinition& sequence);
  void Reserve(const SequenceDefinition& sequence, Counter& counter);

  storage::Store& store_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<RelationId, Counter> counters_;
  std::set<RelationId> changed_;  // Since Stage. Those without a counter are to be removed.
};

}  // namespace freshet
