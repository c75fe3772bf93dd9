#include "sql/query/partitioned_rows.h"

#include <utility>

namespace freshet {

PartitionedRows::PartitionedRows(std::vector<Type> types, std::vector<uint32_t> partition,
                                 std::span<const SortKey> order, uint64_t wanted_rows,
                                 StreamPtr input, const QueryContext& context)
    : partition_(std::move(partition)), sort_{.node = Sort(), .types = std::move(types)} {
  std::vector<SortKey>& keys = std::get<Sort>(sort_.node).keys;
  for (const uint32_t column : partition_) keys.push_back({column, {}});
  keys.insert(keys.end(), order.begin(), order.end());
  sorted_ =
      keys.empty() ? std::move(input) : OpenSort(sort_, wanted_rows, std::move(input), context);
}

std::optional<PartitionedBatch> PartitionedRows::Next() {
  while (sorted_ != nullptr) {
    std::optional<Batch> batch = sorted_->Next();
    if (!batch) break;
    if (batch->empty()) continue;
    const ByteRows keys = EncodeKeys(batch->Select(partition_).columns, batch->size());
    std::vector<uint32_t> starts;
    for (uint32_t row = 0; row < batch->size(); ++row) {
      if (row == 0 ? last_partition_ != keys[0] : keys[row - 1] != keys[row]) starts.push_back(row);
    }
    last_partition_ = keys[batch->size() - 1];
    return PartitionedBatch{std::move(*batch), std::move(starts)};
  }
  sorted_.reset();
  return std::nullopt;
}

}  // namespace freshet
