#include "server/session/change_setting.h"

#include <string>

namespace freshet {

void ChangeSetting(const Services& /*services*/, SessionState& session, Transaction& transaction,
                   std::string_view name, std::optional<std::string_view> value, bool local) {
  Settings& settings = session.settings;
  const std::string isolation(settings.Get(kTransactionIsolation));
  const bool was_read_only = settings.read_only();
  settings.Set(name, value, local);
  if (!transaction.has_read()) return;
  if (settings.Get(kTransactionIsolation) != isolation) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "SET TRANSACTION ISOLATION LEVEL must be called before any query");
  }
  if (was_read_only && !settings.read_only()) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "transaction read-write mode must be set before any query");
  }
}

}  // namespace freshet
