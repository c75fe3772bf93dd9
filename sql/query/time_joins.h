// The streams of the nodes that follow a key's versions. They keep the rules of streams.h.
#pragma once

#include "sql/query/streams.h"

namespace freshet {

StreamPtr OpenChangelog(const Plan& changelog, StreamPtr input, const QueryContext& context);

// For an AsofJoin, or a TemporalJoin with times.
StreamPtr OpenNearestJoin(const Plan& join, StreamPtr left, StreamPtr right,
                          const QueryContext& context);

}  // namespace freshet
