// Lets a new sink take over from a stopped consumer group: it rebuilds its state from what the
// group had read, and writes only what follows from later records.
#pragma once

#include <string>

#include "server/statement/statement_context.h"

namespace freshet {

// Between PlanJob and PrepareStart. Marks `sink` with the offsets that `group` has committed for
// each source that its plan scans, all of which are in the context's catalog. Throws if the group
// is active or unknown, or has no offsets for one of the topics, and warns if one of those has lost
// records that the state would need.
void PrepareCutOver(Relation& sink, const std::string& group, const StatementContext& context);

// Where such a sink begins to read `source`, whose oldest records are at `oldest`. One that keeps
// no state begins at the cut.
Offsets RebuildStart(const Relation& sink, const Relation& source, Offsets oldest,
                     const Offsets& cut);

}  // namespace freshet
