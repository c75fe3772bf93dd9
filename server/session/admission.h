// Decides whether a client that has proved who it is may have a session, and with what settings.
#pragma once

#include "server/statement/client_output.h"
#include "server/statement/session_state.h"
#include "sql/catalog/catalog.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet {

// The database that the start-up parameters name. Throws unless the role may log in to it.
RelationPtr AdmitToDatabase(const Catalog& catalog, const Relation& role,
                            const pg::NamedValues& parameters);

// From the weakest: those stored for the database, for the role and for both, then the client's
// own. A stored one that no longer works is a warning, so that it locks no one out.
void ApplyInitialSettings(const Catalog& catalog, const Relation& role, const Relation& database,
                          const pg::NamedValues& parameters, SessionState& session,
                          ClientOutput& output);

}  // namespace freshet
