// What a function of a one-shot statement may ask of the server around it. Such a function is never
// immutable, so no view calls it and no constant is folded from it.
#pragma once

#include <fmt/core.h>

#include "sql/functions/function.h"
#include "sql/types/sql_error.h"

namespace freshet {

class AdvisoryLocker;
class CatalogInspector;
class PrivilegeInspector;
class SequenceAccess;
class SessionControl;

// Belongs to one statement, and to one thread at a time.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual AdvisoryLocker& advisory_locks() = 0;
  virtual CatalogInspector& catalog() = 0;
  virtual PrivilegeInspector& privileges() = 0;
  virtual SequenceAccess& sequences() = 0;
  virtual SessionControl& session() = 0;
};

inline Environment& EnvironmentOf(const KernelCall& call) {
  if (call.environment != nullptr) return *call.environment;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("cannot call function {} here", call.function->name))
      .WithDetail("It needs a session, and this expression is evaluated without one.");
}

}  // namespace freshet
