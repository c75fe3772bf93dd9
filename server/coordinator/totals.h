// The counts that are stored with the state, and so are exact at every version: a view's rows, and
// how far each partition of a source has been read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sql/catalog/relation.h"
#include "storage/store/run.h"
#include "storage/store/version.h"

namespace freshet {

// `counters` is a view of kCountersKeyspace. A sink counts the rows that it was given.
std::optional<int64_t> ReadRowCount(const storage::KeyspaceView& counters, RelationId job);
void PutRowCount(RelationId job, int64_t rows, storage::RunBuilder& counters);

struct PartitionTotals {
  uint64_t rows = 0;
  uint64_t bytes = 0;  // Of the messages' values.
};

// A source's record in kPositionsKeyspace.
struct SourcePosition {
  static SourcePosition Decode(std::string_view record);
  std::string Encode() const;

  Offsets offsets;
  std::map<int32_t, PartitionTotals> totals;
};

}  // namespace freshet
