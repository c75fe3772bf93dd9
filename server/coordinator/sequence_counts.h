// How many values each sequence has given. Every commit stores the counts as they stand, so no
// value that is in a committed row is given again.
//
// Stored form, in kSequencesKeyspace: the count as a varint.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>

#include "sql/catalog/catalog.h"
#include "storage/store/store.h"

namespace freshet {

// Draw is thread-safe, and the rest belongs to the loop.
class SequenceCounts {
 public:
  explicit SequenceCounts(storage::Store& store) : store_(store) {}  // `store` outlives this.

  // Removes the counts of sequences whose table was never committed.
  void Recover(const Catalog& catalog);

  uint64_t Draw(RelationId sequence, size_t count);  // Returns the count before.
  void Forget(RelationId sequence);
  void Stage();

 private:
  storage::Store& store_;
  std::mutex mutex_;  // Guards the rest.
  std::map<RelationId, uint64_t> counts_;
  std::set<RelationId> changed_;  // Since Stage. Those without a count are to be removed.
};

}  // namespace freshet
