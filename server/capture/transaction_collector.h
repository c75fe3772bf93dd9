// Gathers what a log's decoder finds into batches, and hands them over in whole transactions. Many
// small transactions share a batch.
//
// The changes of a table that is being copied are held back instead. Those that its snapshot does
// not hold follow the snapshot's rows, and so bring the copy to where the other tables stand.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/capture/change_spool.h"
#include "server/connectors/reader_queue.h"
#include "sql/types/sql_error.h"

namespace freshet {

// One table's next rows. A row is made by giving values to its columns, in any order, and ending
// it. Columns that got none are NULL.
class TableRows {
 public:
  explicit TableRows(RelationPtr table);

  const Relation& table() const { return *table_; }
  ColumnBuilder& column(size_t index) { return columns_[index]; }

  // The column keeps the value that it had under the row's key, or under the key that the row
  // before it deleted.
  void Keep(uint32_t column) { kept_.push_back({size(), column, size()}); }
  void KeepFromDeleted(uint32_t column) { kept_.push_back({size(), column, size() - 1}); }

  void EndUpsert() { EndRow(1); }
  void EndDelete() { EndRow(-1); }  // Only the key's columns matter.

 private:
  friend class TransactionCollector;

  uint32_t size() const { return static_cast<uint32_t>(weights_.size()); }
  void EndRow(int64_t weight);
  bool IsFull();
  Upserts Finish();

  RelationPtr table_;
  std::vector<ColumnBuilder> columns_;
  std::vector<int64_t> weights_;
  std::vector<KeptValue> kept_;

  LogPlace place_ = -1;        // Of the last transaction that has rows here.
  uint32_t earlier_rows_ = 0;  // Those of the transactions before it.
  LogPlace held_halt_ = -1;    // Of the last transaction whose halt was held back.
  bool is_touched_ = false;
  bool is_copying_ = false;
  bool is_halted_ = false;
};

class TransactionCollector {
 public:
  // `queue` outlives this.
  TransactionCollector(ReaderQueue<ChangeSet>& queue, SpoolLimits limits, LogPlace from);

  // For the log's decoder.

  void Begin(LogPlace place);  // Each transaction's is greater than the last's.

  // Where to put one change, which is a row, or for a new key a delete and a row. Ask again for
  // each change. Null if the table is halted.
  TableRows* RowsOf(RelationId table);

  void Truncate(RelationId table);
  void Remember(RelationId table, TableNote note);

  // Whether a table is being copied from a snapshot that is not open yet.
  bool AwaitsSnapshot() const;

  // For a change that cannot be followed. The table stays as it was before this transaction, and a
  // row that was begun is forgotten. The error's hint is the remedy. Call it for each such
  // change: one that is older than the table's snapshot halts nothing.
  void Halt(RelationId table, const SqlError& cause);

  // `next` is where reading would go on. If it returns true, the decoder must return to its caller.
  [[nodiscard]] bool Commit(LogPlace next);

  // Nothing before `next` is still to come. Ignored within a transaction, or if it is no news.
  void Advance(LogPlace next);

  // For the reader. All but the first two only between transactions.

  bool in_transaction() const { return current_.has_value(); }

  // Hands over what is whole, now or else at the next commit.
  void HandOverSoon();

  LogPlace handed() const { return handed_; }
  std::vector<RelationPtr> tables() const;
  std::vector<RelationId> TakeHalted();

  void Add(RelationPtr table);
  void Remove(RelationId table);

  // One snapshot at a time. These tables' changes are held back from now until EndCopy, which is
  // due once its rows have all been handed over and the log has reached its place.
  void StartCopy(std::span<const RelationPtr> tables);
  void SetCopyPlace(LogPlace place) { copy_place_ = place; }
  void EndCopy();

 private:
  ChangeSpool& SpoolOf(const TableRows& rows) { return rows.is_copying_ ? *held_ : *pending_; }
  void Cut(TableRows& rows);
  void HandOver(bool backlog);

  ReaderQueue<ChangeSet>& queue_;
  SpoolLimits limits_;
  std::map<RelationId, TableRows> tables_;
  std::vector<TableRows*> touched_;  // Since the last hand-over.
  std::vector<RelationId> halted_;

  std::optional<LogPlace> current_;
  LogPlace reached_;
  LogPlace handed_;
  bool is_due_ = false;

  std::unique_ptr<ChangeSpool> pending_;
  uint64_t pending_rows_ = 0;
  uint64_t pending_bytes_ = 0;

  std::unique_ptr<ChangeSpool> held_;  // Null unless tables are being copied.
  std::optional<LogPlace> copy_place_;
};

}  // namespace freshet
