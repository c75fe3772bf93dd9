// The numbers by which PostgreSQL's catalogs know the parts of a relation. OIDs are drawn from the
// counter of relation ids and stored with the definition, so each is unique and lasts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "sql/catalog/relation.h"

namespace freshet {

inline uint32_t OidOf(RelationId id) { return static_cast<uint32_t>(id); }

// Gives an OID to each part that has none, and takes it from each that is gone. Says whether that
// changed anything.
bool NumberParts(Relation& relation, const std::function<RelationId()>& new_id);

// `relation` itself if there is nothing to change.
RelationPtr WithNumberedParts(const RelationPtr& relation,
                              const std::function<RelationId()>& new_id);

bool IsDroppedColumn(const Relation& relation, size_t column);

// pg_attribute's attnum, from 1. A dropped column keeps its number. A row id has none, and gives 0.
int16_t AttributeNumber(const Relation& relation, size_t column);

// Nothing for a number that no column has, or a dropped one.
std::optional<size_t> ColumnOfAttribute(const Relation& relation, int64_t number);

}  // namespace freshet
