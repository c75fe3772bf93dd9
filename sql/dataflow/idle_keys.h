// Has a join, aggregate or ranking forget the keys that no row has had for a view's state_ttl.
//
// Only inputs that take nothing back are forgotten, so no retraction can miss its row. The state of
// any other input shrinks with that input.
//
// State: key -> when it was last seen, rounded up to a sixteenth of the time to live.
// Cost:  one more hash look-up a row, and for a busy key one write in that sixteenth.
#pragma once

#include <cstdint>
#include <memory>

#include "sql/catalog/relation.h"
#include "sql/dataflow/operator.h"

namespace freshet {

struct StateTtl {
  static StateTtl Of(const Relation& job);

  int64_t micros = 0;
  FrontierId clock{};
  bool is_view = false;  // A forgotten group then leaves the result. A sink's target keeps it.
};

// Stands before `target`, the operator of `plan`, and passes on all that it is given.
std::unique_ptr<Operator> MakeIdleKeysOperator(const Plan& plan, const JobContext& context,
                                               const StateTtl& ttl, Operator& target);

std::vector<storage::KeyspaceId> IdleKeysKeyspaces(const Plan& plan, RelationId job);

}  // namespace freshet
