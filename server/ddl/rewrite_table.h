// Gives a table's rows another form, for a new key or a new type of column.
//
// Stored rows and jobs know one layout for each id. So the table is replaced by one with a new id,
// whose rows are the transaction's writes, and commit, rollback and recovery need nothing special.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// The old table has no indexes left. Its views move to the new one, which is returned, and which
// has passed its NOT NULL, CHECK and PRIMARY KEY constraints. Foreign keys still name the old one.
RelationPtr RewriteTable(const BoundAlter& alter, Relation after, const StatementContext& context);

}  // namespace freshet
