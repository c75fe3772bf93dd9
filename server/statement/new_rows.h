// Completes and checks the rows that a statement is about to write, each by itself.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "server/statement/statement_context.h"
#include "sql/types/batch.h"

namespace freshet {

Column NewRowIds(size_t count, const StatementContext& context);

// Makes whole rows from those of a BoundInsert's plan.
Batch CompleteInserted(const Relation& table, const Batch& given, const StatementContext& context);

// Gives the `drawn` columns the next values of their sequences, and computes the generated ones.
void CompleteUpdated(const Relation& table, std::span<const uint32_t> drawn, Batch& rows,
                     const StatementContext& context);

// These throw for the first row that breaks NOT NULL or a CHECK. The second words it for a
// constraint that is being added.
void CheckNewRows(const Relation& table, const Batch& rows, const StatementContext& context);
void CheckExistingRows(const Relation& table, const Batch& rows, const StatementContext& context);

// The table with the rules that its older rows must obey.
RelationPtr WithValidatedChecks(Relation table);

}  // namespace freshet
