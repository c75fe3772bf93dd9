// Sorts rows by partition and then by order, and says where each partition starts.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sql/query/streams.h"

namespace freshet {

struct PartitionedBatch {
  Batch batch;                   // Not empty.
  std::vector<uint32_t> starts;  // The rows that are first in their partitions.
};

class PartitionedRows {
 public:
  // The caller reads no more than `wanted_rows`.
  PartitionedRows(std::vector<Type> types, std::vector<uint32_t> partition,
                  std::span<const SortKey> order, uint64_t wanted_rows, StreamPtr input,
                  const QueryContext& context);

  std::optional<PartitionedBatch> Next();

 private:
  std::vector<uint32_t> partition_;
  Plan sort_;
  StreamPtr sorted_;  // Null once it has been read.
  std::optional<std::string> last_partition_;
};

}  // namespace freshet
