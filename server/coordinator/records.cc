#include "server/coordinator/records.h"

#include "storage/runtime/varint.h"

namespace freshet {
std::string RecordKey(RelationId id) {
  std::string key;
  AppendBigEndian(static_cast<uint32_t>(id), key);
  return key;
}

void StageRecord(storage::Store& store, storage::KeyspaceId keyspace, RelationId id,
                 std::string_view record) {
  storage::RunBuilder run;
  run.Put(RecordKey(id), record);
  store.Stage(keyspace, run.Finish());
}

void StageRecordRemoval(storage::Store& store, storage::KeyspaceId keyspace, RelationId id) {
  storage::RunBuilder run;
  run.Delete(RecordKey(id));
  store.Stage(keyspace, run.Finish());
}

std::optional<std::string> ReadRecord(const storage::Store& store, storage::KeyspaceId keyspace,
                                      RelationId id) {
  return store.Head(keyspace).Get(RecordKey(id));
}

void ForEachRecord(const storage::Store& store, storage::KeyspaceId keyspace,
                   const std::function<void(RelationId, std::string_view)>& visit) {
  for (storage::Cursor cursor = store.Head(keyspace).ScanPrefix(""); cursor.Next();) {
    visit(static_cast<RelationId>(ReadBigEndian(cursor.key().data())), cursor.value());
  }
}

}  // namespace freshet
