// What CREATE, ALTER, DROP and TRUNCATE do to sequences. A change of how one counts gives it a new
// counter, so that a rollback finds the old one as it was.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// These wait for those who draw from the sequences that the statement changes. They return false
// as the functions of table_locks.h do.
[[nodiscard]] bool LockSequences(const BoundAlter& alter, const StatementContext& context);
[[nodiscard]] bool LockOwnedSequences(const Relation& table, const StatementContext& context);

// Gives a new or redefined sequence the counter that it needs. It leaves other relations alone.
void ProvideCounter(Relation& relation, const StatementContext& context);

// Adds or redefines the sequences of the table's columns, and gives the columns their ids.
void DefineColumnSequences(Relation& table, std::span<const Relation> sequences,
                           const StatementContext& context);

// Those of the columns and identities that `alter` has dropped.
void DropColumnSequences(const BoundAlter& alter, const StatementContext& context);

// For a table that was written anew under another id.
void PassOnOwnedSequences(RelationId from, RelationId to, const StatementContext& context);

void RestartOwnedSequences(const Relation& table, const StatementContext& context);

// Due before `sequence` is dropped. Tables for which `is_dropped` holds go too. For the defaults of
// others it throws 2BP01, unless `cascade`, saying that `subject` cannot be dropped.
void DropDefaultsUsing(const Relation& sequence, std::string_view subject, bool cascade,
                       const std::function<bool(RelationId)>& is_dropped,
                       const StatementContext& context);

}  // namespace freshet
