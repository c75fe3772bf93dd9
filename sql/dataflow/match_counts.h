// For a join that is not inner: how many rows each input has under each key, and so whether the
// other input's rows have a match.
//
// What the output says of a key changes only at a flush. An update, which takes a row back and
// adds another, thus leaves the other input's rows alone.
//
// Stored form: key -> the two counts.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/state_writer.h"

namespace freshet {

class MatchCounts {
 public:
  MatchCounts(const JobContext& context, storage::KeyspaceId keyspace, const KeyIndex& index)
      : index_(index), writer_(context, keyspace) {}

  // Makes room for the index's new keys, and reads them unless they are `known_absent`.
  void Grow(bool known_absent);

  void Add(uint32_t entry, size_t port, int64_t weight);
  void Clear(uint32_t entry, size_t port) { Add(entry, port, -counts_[entry].rows[port]); }

  // Whether the input had rows at the last flush.
  bool HasRows(uint32_t entry, size_t port) const { return counts_[entry].had_rows[port]; }
  bool IsEmpty(uint32_t entry) const { return counts_[entry].rows == std::array<int64_t, 2>{}; }

  // Stages at most so many counts. Gives, for each input, the entries for which HasRows has
  // changed.
  std::array<std::vector<uint32_t>, 2> Flush(size_t most_entries);
  bool IsFlushed() const { return changed_.empty(); }

  // After a flush, keeps only `entries`, numbered from 0 in that order.
  void Keep(std::span<const uint32_t> entries);

  size_t bytes() const { return counts_.capacity() * sizeof(Counts); }

 private:
  struct Counts {
    std::array<int64_t, 2> rows{};
    std::array<bool, 2> had_rows{};
    bool changed = false;
  };

  const KeyIndex& index_;
  StateWriter writer_;
  std::vector<Counts> counts_;
  std::vector<uint32_t> changed_;
};

}  // namespace freshet
