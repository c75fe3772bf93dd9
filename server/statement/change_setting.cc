#include "server/statement/change_setting.h"

#include <string>

#include "server/coordinator/coordinator.h"
#include "server/settings/known_settings.h"
#include "server/statement/session_roles.h"

namespace freshet {
namespace {

void ChangeRole(const Catalog& catalog, SessionState& session, std::string_view name,
                std::optional<std::string_view> value, bool local) {
  if (value) CheckRoleSetting(name, *value, session, catalog);
  session.settings.Set(name, value, local);
  if (name == kSessionAuthorization) session.settings.Set(kRole, "none", local);
  NoteCurrentUser(session, catalog);
}

}  // namespace

void ChangeSetting(const Services& services, SessionState& session, Transaction& transaction,
                   std::string_view name, std::optional<std::string_view> value, bool local) {
  const SettingDefinition* known = FindSetting(name);
  if (known != nullptr && (known->name == kRole || known->name == kSessionAuthorization)) {
    const CatalogPtr catalog = transaction.catalog_changes().empty()
                                   ? services.coordinator.Current()->catalog
                                   : transaction.catalog();
    return ChangeRole(*catalog, session, known->name, value, local);
  }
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
