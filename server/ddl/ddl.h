// CREATE and DROP within a transaction.
#pragma once

#include <span>
#include <string_view>

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Returns once the jobs that it starts are live. Null if IF NOT EXISTS found the name taken.
RelationPtr CreateRelation(const BoundCreate& create, const StatementContext& context);

// For a sink whose plan is optimized and whose mode is settled.
void CreatePlannedSink(Relation planned, const StatementContext& context);

void DropRelations(const BoundDrop& drop, const StatementContext& context);

// Drops `readers` and all that depends on them; or without `cascade`, throws if there are any.
// `subject` is what they read, for the message.
void DropDependents(std::string_view subject, std::span<const RelationPtr> readers, bool cascade,
                    const StatementContext& context);

}  // namespace freshet
