// Who a session is, as the settings "session_authorization" and "role" say.
#pragma once

#include <string_view>

#include "server/statement/session_state.h"
#include "sql/catalog/catalog.h"

namespace freshet {

struct SessionRoles {
  RelationId session_user;
  RelationId current_user;
};

// The settings hold names, and are checked against each new catalog. A role that is gone, or may
// no longer be taken, gives way to an id that no role has, which leaves only the rights of PUBLIC.
SessionRoles RolesOf(const SessionState& session, const Catalog& catalog);

// Throws unless the session may give one of those two settings this value. Others pass.
void CheckRoleSetting(std::string_view canonical_name, std::string_view value,
                      const SessionState& session, const Catalog& catalog);

// Brings the setting is_superuser up to date.
void NoteCurrentUser(SessionState& session, const Catalog& catalog);

}  // namespace freshet
