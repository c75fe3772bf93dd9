// Runs an optimized plan over what a statement sees: stored rows with the transaction's own
// writes, sources and system relations. It warns of each materialized view that is incomplete.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "server/statement/statement_context.h"
#include "sql/plan/plan.h"
#include "sql/types/batch.h"

namespace freshet {

std::set<RelationId> RelationsRead(const Plan& plan);  // Indexes too.

// Whether each index holds all its parent's rows in the statement's snapshot. One that is halted or
// younger than the snapshot does not.
bool AreComplete(std::span<const RelationId> indexes, const Snapshot& snapshot);

// The stream sees nothing that is written later. It may outlast the statement and its
// transaction, but not the session or `plan`. `written` is what kWrittenRelation holds.
std::unique_ptr<BatchStream> OpenRows(const Plan& plan, const StatementContext& context,
                                      std::vector<Batch> written = {});

// The same over rows that are given, for each relation that the plan reads.
using StoredRows = std::map<RelationId, storage::KeyspaceView>;
std::unique_ptr<BatchStream> OpenRowsOver(StoredRows rows, const Plan& plan,
                                          const StatementContext& context);

// For one who reads the relation in some other way.
void WarnIfUnhealthy(RelationId relation, const StatementContext& context);

// For a plan whose PointReadRelation is `relation`. Nothing if it would have to wait for the disk.
std::optional<Batch> TryReadRow(const Plan& plan, RelationId relation,
                                const StatementContext& context);

}  // namespace freshet
