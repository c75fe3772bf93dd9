#include "sql/query/streams.h"

namespace freshet {

StreamPtr OpenTopN(const Plan&, StreamPtr, const QueryContext&) {
  throw SqlError(SqlState::kFeatureNotSupported, "TopN is not supported");
}

}  // namespace freshet
