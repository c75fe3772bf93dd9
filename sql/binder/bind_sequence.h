// Defines sequences: those that are named, and those of serial and identity columns.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/context.h"

namespace freshet {

// For CREATE SEQUENCE and ALTER SEQUENCE.
void DefineSequence(Relation& sequence, const ast::SequenceOptions& options, BindContext& context);
void AlterSequence(Relation& sequence, const ast::SequenceOptions& options, BindContext& context);

// Adds to `sequences` one for each of the table's serial and identity columns that has none yet.
// `written` declares those columns, with their options.
void AddColumnSequences(const Relation& table, const ast::TableElements& written,
                        std::vector<Relation>& sequences, BindContext& context);

void AlterIdentity(BoundAlter& alter, const ast::AlterIdentity& change, BindContext& context);

// Due when a column has got another type. The sequence of an identity takes that type too.
void RetypeSequence(BoundAlter& alter, uint32_t place, const Catalog& catalog);

// Ties the column's default to the sequences that it names. One that is just nextval of a sequence
// gives way to `column.sequence`, which draws the values of a whole batch at once.
void TieDefaultToSequences(ColumnDefinition& column, const Relation& table, const Catalog& catalog);

// The default of a serial column as a call, if a default of the table calls nextval or its like:
// those must run in the order of their columns, and `column.sequence` is drawn from after them.
std::optional<Expr> SerialDefaultInOrder(const ColumnDefinition& column, const Relation& table);

}  // namespace freshet
