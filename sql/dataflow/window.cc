#include "sql/dataflow/window.h"

namespace freshet {

std::unique_ptr<Operator> MakeWindowOperator(const Plan&, const JobContext&, FailedRows&, Outlet) {
  throw SqlError(SqlState::kFeatureNotSupported, "Window is not supported");
}

std::vector<storage::KeyspaceId> WindowKeyspaces(const Plan&, RelationId) { return {}; }

}  // namespace freshet
