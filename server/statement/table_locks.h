// Keeps a table's writers apart from whatever changes the rules that they must obey. Writers share
// the table's lock, as do those who define something over it; ALTER, TRUNCATE and the building of a
// unique index hold it alone. Readers take none. A lock lasts until its transaction ends.
#pragma once

#include <span>
#include <string_view>

#include "server/statement/statement_context.h"
#include "sql/ast/command.h"

namespace freshet {

// These return false if the statement must be bound again and run on the newest version.
// Under REPEATABLE READ they throw 40001 if the table's definition has changed.
[[nodiscard]] bool RulesAreCurrent(const Relation& table, const StatementContext& context);
[[nodiscard]] bool LockForWriting(const Relation& table, const StatementContext& context);
[[nodiscard]] bool LockExclusively(const Relation& relation, const StatementContext& context);
[[nodiscard]] bool LockForDropping(const Relation& relation, const StatementContext& context);

// Shares the schema of a new relation and the tables and views that it reads, so that none is
// altered as if that relation did not exist.
[[nodiscard]] bool LockForDefining(const Relation& relation, const StatementContext& context);

// LOCK TABLE. A view stands for its tables too. False if the names must be resolved again.
[[nodiscard]] bool LockNamedTables(const ast::LockTables& lock, const StatementContext& context);

// Throws 40001 if the transaction's snapshot lacks something that now depends on `relation`.
void CheckDependentsAreKnown(const Relation& relation, const StatementContext& context);

// Takes none if the transaction holds the table alone.
void LockRows(const Relation& table, std::span<const LockId> locks, const StatementContext& context,
              LockMode mode = LockMode::kForUpdate);

// Whether others have committed a change to any of `keys` since the statement's snapshot.
bool HasChangedSince(const ReadView& view, const Snapshot& newest, RelationId relation,
                     std::span<const std::string_view> keys);

SqlError SerializationFailure();

}  // namespace freshet
