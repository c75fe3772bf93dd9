// Splits each partition into its leading rows, whose ranking is at most a limit, and the rest.
//
// Rule:  a partition has a boundary, and a change that sorts after it goes straight to the rest.
//        Other changes are applied to the leading rows at a flush. If those are then too many, the
//        last move to the rest; if too few, the first of the rest move up.
// State: the leading rows as PagedRows, with their count and the boundary in the last page's note.
//        For rank and dense_rank, an entry without a row precedes each group of peers and holds its
//        size. Unless the input is append-only, a second keyspace has the rest:
//        (partition, 0, sort key, row) -> weight, which is written without being read.
// Cost:  a hash look-up and a comparison for a row after the boundary, and a page for one before
//        it. One seek a partition a step when leading rows were taken back.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "sql/dataflow/operator.h"
#include "sql/plan/time_column.h"
#include "sql/plan/window.h"

namespace freshet {

struct LeadingRowsSpec {
  const TopN& top;  // For its partition and order.
  std::span<const Type> types;
  WindowFunction ranking;
  int64_t limit;  // Positive.
  bool gives_the_rest;
  storage::KeyspaceId leading;
  std::optional<storage::KeyspaceId> rest;  // Nothing for append-only input.
  std::optional<FrontierId> expiry;
};

std::unique_ptr<Operator> MakeLeadingRows(const LeadingRowsSpec& spec, const JobContext& context,
                                          Outlet outlet);

}  // namespace freshet
