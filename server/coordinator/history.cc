#include "server/coordinator/history.h"

#include "server/coordinator/records.h"
#include "sql/catalog/keyspaces.h"
#include "storage/runtime/varint.h"

namespace freshet {

History History::Decode(std::string_view record) {
  const char* in = record.data();
  History history;
  for (uint64_t* field : {&history.since, &history.last_change, &history.bytes, &history.created,
                          &history.snapshot_bytes})
    *field = ReadVarint(in);
  history.failure = ReadSized(in);
  return history;
}

std::string History::Encode() const {
  std::string record;
  for (const uint64_t field : {since, last_change, bytes, created, snapshot_bytes})
    AppendVarint(field, record);
  AppendSized(failure, record);
  return record;
}

std::optional<History> ReadHistory(const storage::Version& version, RelationId relation) {
  const auto record = version.Keyspace(kHistoriesKeyspace).Get(RecordKey(relation));
  return record ? std::optional(History::Decode(*record)) : std::nullopt;
}

}  // namespace freshet
