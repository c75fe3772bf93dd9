#include "sql/query/streams.h"

namespace freshet {

StreamPtr OpenWindow(const Plan&, StreamPtr, const QueryContext&) {
  throw SqlError(SqlState::kFeatureNotSupported, "Window is not supported");
}

}  // namespace freshet
