#include "server/coordinator/table_watermark.h"

#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/key_index.h"

namespace freshet {

TableWatermark::TableWatermark(const Relation& table, storage::Store& store, const Clock& clock)
    : table_(table.id), store_(store), tracker_(table, AllRows(table.columns.size()), clock) {
  if (table.feed.kind != FeedKind::kMessages) tracker_.NoteProgress(0, PartitionProgress::kAtEnd);
  if (const auto record = ReadRecord(store, TimeKeyspace(table_), table_)) {
    const char* in = record->data();
    tracker_.Load(in);
  }
  tracker_.Save(stored_);
}

void TableWatermark::Add(Batch changes, const RecordOrigin& origin, ChangeLog* log) {
  if (changes.empty()) return;
  const std::vector<Column> stamps = tracker_.Stamp(changes, origin);
  changes.columns.insert(changes.columns.begin(), stamps.begin(), stamps.end());
  if (log != nullptr) log->Add(changes);
}

bool TableWatermark::Settle(bool is_cut_off) {
  tracker_.Settle(is_cut_off);
  std::string record;
  tracker_.Save(record);
  if (record == stored_) return false;
  StageRecord(store_, TimeKeyspace(table_), table_, record);
  stored_ = std::move(record);
  return true;
}

}  // namespace freshet
