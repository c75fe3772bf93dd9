// Decides whether a client that has proved who it is may have a session, and with what settings.
#pragma once

#include "server/statement/client_output.h"
#include "server/statement/session_state.h"
#include "server/transaction/services.h"
#include "server/transaction/session_directory.h"
#include "sql/catalog/catalog.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet {

bool HasExpired(const Relation& role, const Clock& clock);

// Makes `session` the role's, in the database that the start-up parameters name, and adds it to the
// directory. Throws unless the role may log in there now.
//
// Settings apply from the weakest: those stored for the database, for the role and for both, then
// the client's own. A stored one that no longer works is a warning, so that it locks no one out.
pg::BackendKey Admit(const Services& services, const Catalog& catalog, const Relation& role,
                     const pg::NamedValues& parameters, SessionDirectory::Member member,
                     SessionState& session, ClientOutput& output);

}  // namespace freshet
