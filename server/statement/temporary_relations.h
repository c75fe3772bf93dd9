// The beginning and the end of a session's temporary schema.
#pragma once

#include "server/statement/statement_context.h"

namespace freshet {

// Creates the schema if `relation` is the first to need it. Then it gives false, and the statement
// must be bound again.
[[nodiscard]] bool ProvideTemporarySchema(const Relation& relation,
                                          const StatementContext& context);

// For DISCARD. It is undone if the transaction rolls back.
void DropTemporaryRelations(const StatementContext& context);

// For a session that has ended, and has no transaction. It does not wait.
void SweepTemporaryRelations(const Services& services, const SessionState& session);

}  // namespace freshet
