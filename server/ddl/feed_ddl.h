// The part of CREATE and ALTER that asks or changes an upstream.
#pragma once

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Moves the secret values among the relation's `options` to `sealed`. A connection is checked
// first, since no connector sees it before it is stored.
void SealOptions(Relation& relation, const StatementContext& context);

// Whether it is a captured table whose statement has the options of its source, and names none.
bool NeedsOwnSource(const Relation& relation);

// Moves those options to the definition of a source, which it returns.
Relation SplitOffSource(Relation& table, const Catalog& catalog);

// After a table was dropped: a source with the option table.name goes with its last table.
void DropSourceIfLeftOver(const Relation& dropped, const StatementContext& context);

// After any relation was dropped: the sources that were made in place of Flink's tables go with
// their last reader, and their schema with the last thing in it.
void DropUnreadPartsOfJobs(const Relation& dropped, const StatementContext& context);

// Gives the relation the columns or the key that its statement left to the upstream.
void DescribeFromUpstream(const ast::FeedDefinition& written, Relation& relation,
                          const StatementContext& context);

// Has the connector check the relation, which has its id, and make what it needs upstream. The
// transaction releases that again unless it commits with the relation.
void PrepareUpstream(Relation& relation, const StatementContext& context);

// Due before a captured table is created or dropped. Several may copy one upstream table, and no
// transaction may release that while another begins to rely on it. False as in table_locks.h.
bool LockCapturedSource(const Relation& relation, const StatementContext& context);

// ALTER SOURCE ... RESNAPSHOT, of a source that is locked. False likewise.
bool Resnapshot(const RelationPtr& source, const StatementContext& context);

}  // namespace freshet
