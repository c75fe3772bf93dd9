#include "server/statement/statement_environment.h"

namespace freshet {

AdvisoryLocker& StatementEnvironment::advisory_locks() {
  if (!advisory_locks_) advisory_locks_ = MakeAdvisoryLocker(context_);
  return *advisory_locks_;
}

CatalogInspector& StatementEnvironment::catalog() {
  if (!catalog_) catalog_ = MakeCatalogInspector(context_);
  return *catalog_;
}

PrivilegeInspector& StatementEnvironment::privileges() {
  if (!privileges_) privileges_ = MakePrivilegeInspector(context_);
  return *privileges_;
}

SequenceAccess& StatementEnvironment::sequences() {
  if (!sequences_) sequences_ = MakeSequenceAccess(context_);
  return *sequences_;
}

SessionControl& StatementEnvironment::session() {
  if (!session_) session_ = MakeSessionControl(context_);
  return *session_;
}

}  // namespace freshet
