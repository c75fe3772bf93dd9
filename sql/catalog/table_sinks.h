// Sinks into a table, which is their `feed.source` and one of the things that they depend on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

inline bool IsSinkInto(const Relation& relation, RelationId table) {
  return relation.feed.kind == FeedKind::kTableSink && relation.feed.source == table;
}

// For each of the sink's columns, the place of the table's column that it fills.
std::vector<uint32_t> TargetColumns(const Relation& sink);
void SetTargetColumns(Relation& sink, std::span<const uint32_t> columns);

// Throws 42501 unless `role` may change the table in each way that the sink does.
void RequireRightToFill(const Relation& sink, RelationId role, const Catalog& catalog);

// Throws 42P17 if the table's rows can come back to the sink, through views and other sinks.
void RefuseSinkCycle(const Relation& sink, const Catalog& catalog);

}  // namespace freshet
