#include "sql/dataflow/top_n.h"

namespace freshet {

std::unique_ptr<Operator> MakeTopNOperator(const Plan&, const JobContext&, FailedRows&, Outlet) {
  throw SqlError(SqlState::kFeatureNotSupported, "TopN is not supported");
}

std::vector<storage::KeyspaceId> TopNKeyspaces(const Plan&, RelationId) { return {}; }

}  // namespace freshet
