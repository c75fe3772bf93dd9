// One shard's rows of one input of a join, by join key.
//
// Stored form: key -> a bag of rows. Rows are appended without reading the key, so an input that
// is seldom probed is seldom read. A bag that outgrows kMaxBagBytes moves its rows to pages in a
// second keyspace, under (key, page), and keeps an empty row as a mark. Later changes collect in
// the bag again, so it can hold the retraction of a row that is in a page; a probe gives both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sql/dataflow/key_index.h"
#include "sql/dataflow/state_writer.h"

namespace freshet {

class JoinSide {
 public:
  static constexpr size_t kMaxBagBytes = size_t{256} << 10;

  // Entries are the numbers that `index`, which both sides share, gives to keys.
  JoinSide(const JobContext& context, storage::KeyspaceId bags, storage::KeyspaceId pages,
           bool append_only, const KeyIndex& index);

  // Makes room for the index's new keys. With `known_absent` the store has nothing for them.
  void Grow(bool known_absent);

  void Add(uint32_t entry, std::string_view row, int64_t weight);

  // After a flush, drops all of an entry's rows. It is staged by the next flush.
  void Erase(uint32_t entry);

  // For a loop over `entries` that is at `current`: fetches the bags ahead, and then their ends.
  void Prefetch(std::span<const uint32_t> entries, size_t current) const {
    constexpr size_t kStage = 6;
    if (current + 2 * kStage >= entries.size()) return;
    const Bag& later = bags_[entries[current + 2 * kStage]];
    __builtin_prefetch(&later.rows);
    __builtin_prefetch(&later.loaded);
    const std::string& rows = bags_[entries[current + kStage]].rows;
    __builtin_prefetch(rows.data() + rows.size());
  }

  bool IsLoaded(uint32_t entry) const { return bags_[entry].loaded; }
  bool IsEmpty(uint32_t entry) const { return bags_[entry].loaded && bags_[entry].rows.empty(); }

  // Reads entries, which are distinct, from the store. Unload keeps only what is not yet stored.
  void Load(std::span<const uint32_t> entries);
  void Unload(uint32_t entry);

  // The bag of a loaded entry, less the rows that were taken back: each such pair would double the
  // work of the next join. It stays in place until the entry is changed, flushed or unloaded.
  std::string_view Read(uint32_t entry);

  // The pages of an entry whose bag has the mark; each value is a bag.
  storage::Cursor ScanPages(uint32_t entry) const;

  // Stages what was added to at most so many entries. Returns how many of them that left empty.
  size_t Flush(size_t most_entries);
  bool IsFlushed() const { return changed_.empty(); }

  // After a flush, keeps only `entries`, numbered from 0 in that order.
  void Keep(std::span<const uint32_t> entries);

  size_t bytes() const { return bags_.capacity() * sizeof(Bag) + row_bytes_; }

 private:
  struct Bag {
    std::string rows;
    size_t stored_bytes = 0;       // The store holds this much of `rows` already.
    uint32_t retracted_bytes = 0;  // Of rows taken back since the bag was last consolidated.
    bool loaded = false;           // Otherwise the store may hold more.
  };

  void Replace(Bag& bag, std::string rows, size_t stored_bytes);
  void Consolidate(Bag& bag);
  bool ShouldMeasure(size_t appended_bytes);
  void FlushEntry(uint32_t entry);
  void MoveToPages(std::string_view key, Bag& bag);

  const KeyIndex& index_;
  bool append_only_;
  StateWriter bag_writer_;
  StateWriter page_writer_;
  std::vector<Bag> bags_;
  std::vector<uint32_t> changed_;
  // Consolidated copies of bags that must keep their own bytes until those are stored.
  std::unordered_map<uint32_t, std::string> net_copies_;
  size_t row_bytes_ = 0;
  uint64_t chance_ = 1;
};

}  // namespace freshet
