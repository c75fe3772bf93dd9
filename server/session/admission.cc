#include "server/session/admission.h"

#include <fmt/core.h>

#include "server/session/greeting.h"
#include "server/settings/known_settings.h"
#include "server/statement/advisory_locks.h"
#include "server/statement/session_roles.h"
#include "sql/catalog/privileges.h"
#include "sql/types/oid.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

// Sets initial values for one user, who must not get another's rights through them.
struct InitialSettings {
  void Set(std::string_view name, std::string_view value) const {
    const SettingDefinition* known = FindSetting(name);
    if (known != nullptr && known->name == kSessionAuthorization && value != role.name) {
      throw SqlError(SqlState::kCantChangeRuntimeParam,
                     "parameter \"session_authorization\" cannot be set at start-up");
    }
    if (known != nullptr && known->name == kRole) CheckRoleSetting(kRole, value, session, catalog);
    session.settings.SetInitial(name, value);
  }

  void SetStored(const Relation& holder, RelationId database, ClientOutput& output) const {
    for (const StoredSetting& setting : holder.settings) {
      try {
        if (setting.database == database) Set(setting.name, setting.value);
      } catch (const SqlError& error) {
        output.Warn(error);
      }
    }
  }

  const Catalog& catalog;
  const Relation& role;
  SessionState& session;
};

RelationPtr AdmitToDatabase(const Catalog& catalog, const Relation& role,
                            const pg::NamedValues& parameters) {
  if (!role.role.login) {
    throw SqlError(SqlState::kInvalidAuthorization,
                   fmt::format("role \"{}\" is not permitted to log in", role.name));
  }
  std::string_view name = FitName(FindParameter(parameters, "database")).bytes;
  if (name.empty()) name = role.name;
  RelationPtr database = catalog.FindDatabase(name);
  if (database == nullptr) {
    throw SqlError(SqlState::kInvalidCatalogName,
                   fmt::format("database \"{}\" does not exist", name))
        .WithHint("The first database is \"freshet\".");
  }
  if (!database->database_options.allow_connections) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("database \"{}\" is not currently accepting connections", name));
  }
  if (!HasPrivilege(catalog, role.id, *database, privilege::kConnect)) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("permission denied for database \"{}\"", name))
        .WithDetail("User does not have CONNECT privilege.");
  }
  return database;
}

void ApplyInitialSettings(const Catalog& catalog, const Relation& role, const Relation& database,
                          const pg::NamedValues& parameters, SessionState& session,
                          ClientOutput& output) {
  const InitialSettings initial{catalog, role, session};
  initial.Set(kSessionAuthorization, role.name);
  initial.SetStored(database, RelationId{}, output);
  initial.SetStored(role, RelationId{}, output);
  initial.SetStored(role, database.id, output);

  // A parameter of its own overrides the same setting within "options".
  for (const auto& [name, value] :
       pg::DecodeCommandLineOptions(FindParameter(parameters, "options"))) {
    initial.Set(name, value);
  }
  for (const auto& [name, value] : parameters) {
    if (name == "user" || name == "database" || name == "options") continue;
    if (name != "replication") {
      initial.Set(name, value);
    } else if (value != "false" && value != "off" && value != "no" && value != "0") {
      throw SqlError(SqlState::kFeatureNotSupported, "replication connections are not supported");
    }
  }
}

}  // namespace

bool HasExpired(const Relation& role, const Clock& clock) {
  return role.role.valid_until && *role.role.valid_until < WallTime(clock).micros;
}

pg::BackendKey Admit(const Services& services, const Catalog& catalog, const Relation& role,
                     const pg::NamedValues& parameters, SessionDirectory::Member member,
                     SessionState& session, ClientOutput& output) {
  const RelationPtr database = AdmitToDatabase(catalog, role, parameters);
  session.database = database->id;
  session.login_role = role.id;
  ApplyInitialSettings(catalog, role, *database, parameters, session, output);
  const pg::BackendKey key = services.sessions.Add(std::move(member), role, *database);
  session.process_id = key.process_id;
  session.advisory_locks->locks().set_process_id(key.process_id);
  NoteCurrentUser(session, catalog);
  return key;
}

}  // namespace freshet
