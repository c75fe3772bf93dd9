// The streams of the nodes that follow a key's versions. They keep the rules of streams.h.
#pragma once

#include "sql/query/streams.h"

namespace freshet {

StreamPtr OpenChangelog(const Plan& changelog, StreamPtr input, const QueryContext& context);

}  // namespace freshet
