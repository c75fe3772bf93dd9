// Gathers the records of a ksqlDB table, and leaves out each value that the next record of its key
// replaces by another. A tombstone therefore still follows a value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/dataflow/key_index.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

class TableUpdates {
 public:
  TableUpdates(const Relation& sink, MemoryBudget& budget);

  void Add(const Batch& records);
  bool is_full() const { return memory_.bytes() > room_bytes_; }

  // Gives those that are left, in order, and starts anew.
  void Take(const std::function<void(Batch)>& give);

 private:
  static constexpr uint32_t kNoValue = UINT32_MAX;

  std::vector<uint32_t> key_columns_;
  size_t room_bytes_;
  Reservation memory_;
  std::vector<Batch> batches_;
  size_t batch_bytes_ = 0;
  std::vector<bool> is_replaced_;  // For each row of the batches.
  KeyIndex keys_;
  std::vector<uint32_t> last_values_;  // By key: its last row, unless that is a tombstone.
};

}  // namespace freshet
