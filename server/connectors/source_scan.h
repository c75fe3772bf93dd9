// SELECT on a source: its upstream's records, read once as a stream of batches.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/connectors/source.h"
#include "sql/plan/plan.h"

namespace freshet {

// Reads from the source's start, or the oldest record retained, to the end as of this call. Records
// that are broken or do not fit a scanned column are left out, and `warn` is called once, at the
// end, with their count and, if `may_quote`, what is wrong with the first. Fails if the upstream
// stays away. `connector` and `cancel` outlive the stream.
std::unique_ptr<BatchStream> OpenSourceScan(SourceConnector& connector, RelationPtr source,
                                            const Scan& scan, const CancelToken& cancel,
                                            std::function<void(std::string)> warn,
                                            bool may_quote = true);

}  // namespace freshet
