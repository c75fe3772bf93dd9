// Reads tables and materialized views as of a timestamp, which is milliseconds since 1970.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "server/changes/undo_changes.h"
#include "server/statement/reading.h"
#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Of a time in a BoundTiming: the last timestamp that is not after it, and the first that is not
// before it.
int64_t EvaluateAsOf(const Expr& time, const StatementContext& context);
int64_t EvaluateUpTo(const Expr& time, const StatementContext& context);

std::string DescribeTimestamp(int64_t timestamp);  // With its date and time.

// The version that an empty commit has just made, or a later one.
SnapshotPtr CommitNothing(const StatementContext& context);

// A version that holds every change up to `timestamp`. Waits for one that is a moment ahead of the
// clock, and throws for one that is further.
SnapshotPtr AwaitTimestamp(int64_t timestamp, const StatementContext& context);

// Gives `timestamp` if all of `relations` can be read as of it. If not it throws, naming the oldest
// at which they can; or with `at_least`, it gives that.
int64_t RequireHistory(const std::set<RelationId>& relations, int64_t timestamp, bool at_least,
                       const Snapshot& snapshot, const Catalog& catalog);

// Of relations that have passed RequireHistory. `undoer` outlives the result.
StoredRows RowsAsOf(const std::set<RelationId>& relations, int64_t timestamp,
                    const Snapshot& snapshot, ChangeUndoer& undoer);

// As OpenRows, for a query with AS OF. It does not see the transaction's own writes.
std::unique_ptr<BatchStream> OpenPastRows(const BoundQuery& query, const StatementContext& context);

}  // namespace freshet
