// Which keyspace holds what. An id is (relation, operator, part), so all of a relation's state can
// be found from its stored plan.
#pragma once

#include <cstdint>

#include "sql/plan/relation_id.h"
#include "storage/store/version.h"

namespace freshet {

constexpr storage::KeyspaceId StateKeyspace(RelationId relation, OperatorId node, uint16_t part) {
  return storage::KeyspaceId{uint64_t{static_cast<uint32_t>(relation)} << 32 |
                             uint64_t{static_cast<uint16_t>(node)} << 16 | part};
}

// Operator 0 stands for the relation itself, and relation 0 for the server.
constexpr storage::KeyspaceId RowsKeyspace(RelationId id) { return StateKeyspace(id, {}, 0); }
constexpr storage::KeyspaceId ChangeLogKeyspace(RelationId id) { return StateKeyspace(id, {}, 1); }
constexpr storage::KeyspaceId ErrorsKeyspace(RelationId id) { return StateKeyspace(id, {}, 2); }
constexpr storage::KeyspaceId CopyKeyspace(RelationId id) { return StateKeyspace(id, {}, 3); }
constexpr storage::KeyspaceId MarksKeyspace(RelationId id) { return StateKeyspace(id, {}, 4); }
constexpr storage::KeyspaceId DeliveryKeyspace(RelationId id) { return StateKeyspace(id, {}, 5); }
constexpr storage::KeyspaceId LateRowsKeyspace(RelationId id) { return StateKeyspace(id, {}, 6); }
constexpr storage::KeyspaceId TimeKeyspace(RelationId id) { return StateKeyspace(id, {}, 7); }
constexpr storage::KeyspaceId RetentionKeyspace(RelationId id) { return StateKeyspace(id, {}, 8); }

inline constexpr storage::KeyspaceId kCountersKeyspace = StateKeyspace({}, {}, 0);
inline constexpr storage::KeyspaceId kCatalogKeyspace = StateKeyspace({}, {}, 1);
inline constexpr storage::KeyspaceId kJobsKeyspace = StateKeyspace({}, {}, 2);
inline constexpr storage::KeyspaceId kPositionsKeyspace = StateKeyspace({}, {}, 3);
inline constexpr storage::KeyspaceId kSequencesKeyspace = StateKeyspace({}, {}, 4);
inline constexpr storage::KeyspaceId kCapturesKeyspace = StateKeyspace({}, {}, 5);
inline constexpr storage::KeyspaceId kHistoriesKeyspace = StateKeyspace({}, {}, 6);

}  // namespace freshet
