// The server's own keyspaces hold one small record a relation: its definition, its job's cursors,
// or its source's position.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sql/plan/relation_id.h"
#include "storage/store/store.h"

namespace freshet {

std::string RecordKey(RelationId id);

void StageRecord(storage::Store& store, storage::KeyspaceId keyspace, RelationId id,
                 std::string_view record);
void StageRecordRemoval(storage::Store& store, storage::KeyspaceId keyspace, RelationId id);

std::optional<std::string> ReadRecord(const storage::Store& store, storage::KeyspaceId keyspace,
                                      RelationId id);

// In order of id.
void ForEachRecord(const storage::Store& store, storage::KeyspaceId keyspace,
                   const std::function<void(RelationId, std::string_view)>& visit);

}  // namespace freshet
