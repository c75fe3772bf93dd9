// Upholds foreign keys.
//
// Whoever gives a row a reference locks the parent row FOR KEY SHARE, and whoever takes a key from
// a parent row has locked it FOR UPDATE. Each then reads the newest version, so of two that race,
// the second sees what the first did.
#pragma once

#include <vector>

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"
#include "sql/types/batch.h"

namespace freshet {

// What a statement did to a table. Each batch has all its columns.
struct RowChanges {
  struct Update {
    Batch old_rows;
    Batch new_rows;
  };

  std::vector<Batch> inserted;
  std::vector<Batch> deleted;
  std::vector<Update> updated;
};

bool HasForeignKeys(const Relation& table, const Catalog& catalog);  // From it or to it.

// Due once the changes have joined the transaction. Carries out the actions that they cause, and
// then makes or defers the checks.
void EnforceForeignKeys(const Relation& table, RowChanges changes, const StatementContext& context);

// For a key that is added or validated. The transaction holds the table alone.
void CheckExistingReferences(const Relation& table, const ForeignKey& key,
                             const StatementContext& context);

void SetConstraints(const BoundSetConstraints& set, const StatementContext& context);

// False if they must be run again on the newest version.
[[nodiscard]] bool RunDeferredChecks(const StatementContext& context);

}  // namespace freshet
