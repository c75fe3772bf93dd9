#include "sql/dataflow/unnest.h"

#include "sql/types/sql_error.h"

namespace freshet {

std::unique_ptr<BatchStream> UnnestBatch(const Plan&, Batch) {
  throw SqlError(SqlState::kFeatureNotSupported, "unnest is not supported");
}

}  // namespace freshet
