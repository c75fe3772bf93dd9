#include "server/statement/session_roles.h"

#include <fmt/core.h>

#include "server/statement/statement_environment.h"
#include "server/system/privilege_answers.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

constexpr RelationId kNobody{UINT32_MAX};
constexpr std::string_view kNoRole = "none";

RelationId SessionUserNamed(std::string_view name, const SessionState& session,
                            const Catalog& catalog) {
  if (name == session.settings.GetInitial(kSessionAuthorization)) return session.login_role;
  const RelationPtr role = catalog.FindRole(name);
  if (role == nullptr) return kNobody;
  return role->id == session.login_role || IsSuperuser(catalog, session.login_role) ? role->id
                                                                                    : kNobody;
}

RelationId RoleNamed(std::string_view name, RelationId session_user, const SessionState& session,
                     const Catalog& catalog) {
  if (name == kNoRole) return session_user;
  const RelationPtr role = catalog.FindRole(name);
  const bool may_take = role != nullptr && IsMemberOf(catalog.From({.database = session.database}),
                                                      session_user, role->id);
  return may_take ? role->id : kNobody;
}

}  // namespace

SessionRoles RolesOf(const SessionState& session, const Catalog& catalog) {
  const Settings& settings = session.settings;
  const RelationId user = SessionUserNamed(settings.Get(kSessionAuthorization), session, catalog);
  return {user, RoleNamed(settings.Get(kRole), user, session, catalog)};
}

void CheckRoleSetting(std::string_view canonical_name, std::string_view value,
                      const SessionState& session, const Catalog& catalog) {
  const bool is_role = canonical_name == kRole;
  if (is_role ? value == kNoRole : canonical_name != kSessionAuthorization) return;
  const RelationId taken =
      is_role ? RoleNamed(value, RolesOf(session, catalog).session_user, session, catalog)
              : SessionUserNamed(value, session, catalog);
  if (taken != kNobody) return;
  if (catalog.FindRole(value) == nullptr) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("role \"{}\" does not exist", value));
  }
  throw SqlError(SqlState::kInsufficientPrivilege,
                 fmt::format("permission denied to set {} \"{}\"",
                             is_role ? "role" : "session authorization", value));
}

void NoteCurrentUser(SessionState& session, const Catalog& catalog) {
  const bool is_superuser = IsSuperuser(catalog, RolesOf(session, catalog).current_user);
  const std::string_view value = is_superuser ? "on" : "off";
  if (session.settings.Get(kIsSuperuser) != value)
    session.settings.SetByServer(kIsSuperuser, value);
}

std::shared_ptr<PrivilegeInspector> MakePrivilegeInspector(const StatementContext& context) {
  return MakePrivilegeInspector(context.view.catalog);
}

}  // namespace freshet
