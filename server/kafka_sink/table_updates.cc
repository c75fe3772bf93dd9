#include "server/kafka_sink/table_updates.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/ksql.h"

namespace freshet {

TableUpdates::TableUpdates(const Relation& sink, MemoryBudget& budget)
    : room_bytes_(std::min(budget.Share(MemoryUse::kQueries) / 8, size_t{64} << 20)),
      memory_(budget, MemoryUse::kQueries) {
  for (uint32_t place = record_column::kInSink; place < sink.columns.size(); ++place) {
    const std::optional<Inclusion>& inclusion = sink.columns[place].included;
    if (inclusion) key_columns_.push_back(place);
  }
}

void TableUpdates::Add(const Batch& records) {
  const std::vector<uint32_t> keys =
      keys_.Insert(HashedKeys(records, key_columns_), AllRows(records.size()));
  last_values_.resize(keys_.size(), kNoValue);
  const std::span<const bool> deletes = records.columns[record_column::kNullValue].values<bool>();
  const auto first = static_cast<uint32_t>(is_replaced_.size());
  is_replaced_.resize(first + records.size());
  for (uint32_t row = 0; row < keys.size(); ++row) {
    const uint32_t last =
        std::exchange(last_values_[keys[row]], deletes[row] ? kNoValue : first + row);
    if (last != kNoValue && !deletes[row]) is_replaced_[last] = true;
  }
  batch_bytes_ += batches_.emplace_back(records).bytes();
  memory_.Resize(batch_bytes_ + keys_.bytes() + last_values_.capacity() * sizeof(uint32_t));
}

void TableUpdates::Take(const std::function<void(Batch)>& give) {
  size_t number = 0;
  for (const Batch& records : std::exchange(batches_, {})) {
    std::vector<uint32_t> left;
    for (uint32_t row = 0; row < records.size(); ++row) {
      if (!is_replaced_[number++]) left.push_back(row);
    }
    if (!left.empty()) give(left.size() == records.size() ? records : records.Take(left));
  }
  is_replaced_ = {};
  keys_ = KeyIndex();
  last_values_ = std::vector<uint32_t>();
  memory_.Resize(batch_bytes_ = 0);
}

}  // namespace freshet
