#include "server/coordinator/totals.h"

#include "server/coordinator/offsets.h"
#include "server/coordinator/records.h"

namespace freshet {

std::optional<int64_t> ReadRowCount(const storage::KeyspaceView& counters, RelationId job) {
  const std::optional<std::string> record = counters.Get(RecordKey(job));
  if (!record) return std::nullopt;
  const char* in = record->data();
  return UnZigZag(ReadVarint(in));
}

void PutRowCount(RelationId job, int64_t rows, storage::RunBuilder& counters) {
  std::string record;
  AppendVarint(ZigZag(rows), record);
  counters.Put(RecordKey(job), record);
}

SourcePosition SourcePosition::Decode(std::string_view record) {
  const char* in = record.data();
  SourcePosition position{.offsets = ReadOffsets(in)};
  while (in != record.data() + record.size()) {
    PartitionTotals& totals = position.totals[static_cast<int32_t>(ReadVarint(in))];
    totals.rows = ReadVarint(in);
    totals.bytes = ReadVarint(in);
  }
  return position;
}

std::string SourcePosition::Encode() const {
  std::string record;
  AppendOffsets(offsets, record);
  for (const auto& [partition, counted] : totals) {
    AppendVarint(static_cast<uint64_t>(partition), record);
    AppendVarint(counted.rows, record);
    AppendVarint(counted.bytes, record);
  }
  return record;
}

}  // namespace freshet
