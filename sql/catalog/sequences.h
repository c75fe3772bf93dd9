// How sequences are tied to tables. A column may draw from a sequence and a sequence may belong to
// a column, which is a cycle, so neither lists the other in `depends_on`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

struct IntegerRange {
  int64_t min;
  int64_t max;
};
std::optional<IntegerRange> RangeOfInteger(TypeId type);  // None for other types.

// Makes `relation` a sequence, with the columns that a query of one gives.
void LayOutSequence(Relation& relation);

// Throws 22023 if `value` is out of bounds. `option` is "START" or "RESTART".
void CheckWithinBounds(const SequenceDefinition& sequence, std::string_view option, int64_t value);

bool IsIdentity(const ColumnDefinition& column);

// Those that are OWNED BY a column of the table, by id.
std::vector<RelationPtr> SequencesOwnedBy(RelationId table, const Catalog& catalog);

// The table of the identity column that the sequence numbers, or null.
RelationPtr TableOfIdentity(const Relation& sequence, const Catalog& catalog);

// A default names a sequence as its OID cast to regclass, so that it follows a rename.
std::optional<RelationId> SequenceNamedBy(const Expr& expr);

// Those that the column draws from, or that its default names.
std::vector<RelationId> SequencesUsedBy(const ColumnDefinition& column);
bool UsesSequence(const ColumnDefinition& column, RelationId sequence);

// Throws 2BP01 if the `changes` that led to `catalog` left a default without its sequence.
void CheckUsedSequencesExist(const Catalog& before, const Catalog& catalog,
                             std::span<const CatalogChange> changes);

// The counter that `before` has and `after`, which may be null, has not.
std::optional<RelationId> CounterOnlyIn(const Relation& before, const Relation* after);

}  // namespace freshet
