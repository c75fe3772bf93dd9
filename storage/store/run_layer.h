// The inside of a run: the layer that is in memory.
#pragma once

#include <mutex>

#include "storage/runtime/memory_budget.h"
#include "storage/store/entry_blocks.h"
#include "storage/store/layer.h"
#include "storage/store/run_index.h"

namespace freshet::storage {

class Run final : public Layer {
 public:
  // The keys of `sorted` rise strictly.
  explicit Run(EntryBlocks sorted, RangeSet deleted = {});

  const EntryBlocks& entries() const { return entries_; }
  bool empty() const { return entries_.entries == 0 && deleted().ranges().empty(); }

  // Counts the run against `budget` for the rest of its life. Only the first call has an effect.
  void ChargeTo(MemoryBudget& budget) const;

  bool in_memory() const override { return true; }
  size_t bytes() const override { return bytes_; }
  std::string_view Find(Probe& probe) const override;
  std::unique_ptr<LayerReader> NewReader(const KeyRange& range) const override;
  size_t BytesBefore(const std::optional<std::string>& key) const override;
  std::string KeyFromEnd(const KeyRange& range, size_t count) const override;

 private:
  class Reader;

  // Built at the first look-up: most runs of operator state are folded without ever being read.
  const RunIndex& Index() const;

  EntryBlocks entries_;
  size_t bytes_;  // With the index.
  mutable std::once_flag indexed_;
  mutable RunIndex index_;
  mutable std::once_flag charged_;
  mutable Reservation reservation_;
};

}  // namespace freshet::storage
