#include "server/coordinator/bad_record_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/connectors/options.h"
#include "server/coordinator/offsets.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/error_list.h"
#include "sql/types/wall_time.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

std::string EntryKey(int32_t partition, int64_t offset) {
  std::string key(kErrorEntryPrefix);
  AppendBigEndian(static_cast<uint64_t>(partition), key);
  AppendBigEndian(static_cast<uint64_t>(offset), key);
  return key;
}

}  // namespace

BadRecordList::BadRecordList(const Relation& source, storage::Store& store, const Clock& clock)
    : keyspace_(ErrorsKeyspace(source.id)),
      topic_(TextOption(source.options, "topic").value_or("")),
      store_(store),
      clock_(clock) {
  const storage::KeyspaceView stored = store.Head(keyspace_);
  if (const std::optional<std::string> summary = stored.Get(kErrorSummaryKey)) {
    const char* in = summary->data();
    count_ = UnZigZag(ReadVarint(in));
    unlisted_before_ = ReadOffsets(in);
  }
  for (storage::Cursor entries = stored.ScanPrefix(kErrorEntryPrefix); entries.Next();
       ++listed_count_) {
    const char* key = entries.key().data() + kErrorEntryPrefix.size();
    listed_[static_cast<int32_t>(ReadBigEndian(key))].insert(
        static_cast<int64_t>(ReadBigEndian(key + sizeof(uint64_t))));
  }
}

void BadRecordList::Add(int32_t partition, std::span<const BadRecord> records) {
  for (const BadRecord& bad : records) {
    if (bad.offset < OffsetOf(unlisted_before_, partition)) continue;
    if (!listed_[partition].insert(bad.offset).second) continue;
    const std::string position = bad.position.empty()
                                     ? fmt::format("{}:{}:{}", topic_, partition, bad.offset)
                                     : bad.position;
    run_.Put(EntryKey(partition, bad.offset),
             EncodeErrorEntry({position, bad.message, bad.record, WallTime(clock_), 1}));
    ++count_;
    if (++listed_count_ > kMaxListed) UnlistOldest();
  }
}

// From the partition with the most, so that one noisy partition does not hide the others' errors.
void BadRecordList::UnlistOldest() {
  const auto has_fewer = [](const auto& a, const auto& b) {
    return a.second.size() < b.second.size();
  };
  auto& [partition, offsets] = *std::max_element(listed_.begin(), listed_.end(), has_fewer);
  const int64_t oldest = offsets.extract(offsets.begin()).value();
  run_.Delete(EntryKey(partition, oldest));
  unlisted_before_[partition] = oldest + 1;
  --listed_count_;
}

void BadRecordList::Stage() {
  if (run_.empty()) return;
  std::string summary;
  AppendVarint(ZigZag(count_), summary);
  AppendOffsets(unlisted_before_, summary);
  run_.Put(kErrorSummaryKey, summary);
  store_.Stage(keyspace_, run_.Finish());
}

}  // namespace freshet
