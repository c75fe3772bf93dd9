#include "server/flink/run_flink.h"

namespace freshet {

std::optional<StatementResult> RunFlink(const BoundFlink& /*flink*/,
                                        const StatementContext& /*context*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "this statement is not supported");
}

}  // namespace freshet
