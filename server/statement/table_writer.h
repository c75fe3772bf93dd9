// Turns the rows of one statement into changes of its transaction, under the table's unique keys
// and row locks. The statement does not see those changes, which join the transaction at its end.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "server/statement/foreign_keys.h"
#include "server/statement/key_guard.h"
#include "server/statement/statement_context.h"
#include "sql/types/batch.h"

namespace freshet {

// Every batch has all the table's columns. New rows have passed CheckNewRows.
class TableWriter {
 public:
  // The transaction holds the table's lock. The arguments outlive this.
  TableWriter(const Relation& table, const StatementContext& context);

  const Relation& table() const { return table_; }

  // The primary key first, which is the order in which a row's locks are taken.
  std::span<const KeyGuard> guards() const { return guards_; }
  size_t bytes() const;

  // Locks rows that the statement read from its snapshot, and returns whether all so far are as it
  // saw them. If not, write nothing more and run the statement again on the newest version. Its
  // locks are kept, so those rows cannot change a second time. Under REPEATABLE READ that is the
  // error 40001 instead.
  bool LockOldRows(const Batch& rows, LockMode mode = LockMode::kForUpdate);
  bool stale() const { return stale_; }

  // Old rows are locked and current.
  void Insert(Batch rows);
  void Update(Batch old_rows, Batch new_rows);
  void Delete(Batch rows);

  // Gives what EnforceForeignKeys needs, which is nothing for a table that has none.
  [[nodiscard]] RowChanges Finish();

 private:
  void Add(Batch rows, int64_t weight);

  const Relation& table_;
  const StatementContext& context_;
  std::vector<KeyGuard> guards_;
  std::vector<RelationPtr> fallible_indexes_;  // Not unique, but their expressions can fail.
  SegmentBuilder segments_;
  bool keeps_changes_;
  RowChanges changes_;
  bool stale_ = false;
};

// The table's columns, which start at `first` in `rows`.
Batch TableColumns(const Relation& table, const Batch& rows, size_t first);

}  // namespace freshet
