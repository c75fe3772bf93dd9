#include "server/session/statement_environment.h"

namespace freshet {

[[gnu::weak]] std::shared_ptr<AdvisoryLocker> MakeAdvisoryLocker(
    const StatementContext& /*context*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "this function is not supported");
}

[[gnu::weak]] std::shared_ptr<CatalogInspector> MakeCatalogInspector(
    const StatementContext& /*context*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "this function is not supported");
}

[[gnu::weak]] std::shared_ptr<PrivilegeInspector> MakePrivilegeInspector(
    const StatementContext& /*context*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "this function is not supported");
}

[[gnu::weak]] std::shared_ptr<SequenceAccess> MakeSequenceAccess(
    const StatementContext& /*context*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "this function is not supported");
}

[[gnu::weak]] std::shared_ptr<SessionControl> MakeSessionControl(
    const StatementContext& /*context*/) {
  throw SqlError(SqlState::kFeatureNotSupported, "this function is not supported");
}

}  // namespace freshet
