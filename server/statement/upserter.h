// INSERT ... ON CONFLICT: decides for each row whether it is inserted, updates the row that has its
// key, or is left out. As in PostgreSQL, that row may be newer than the statement's snapshot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/statement/table_writer.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

class Upserter {
 public:
  // The arguments outlive this.
  Upserter(const Relation& table, const BoundConflict& conflict, TableWriter& writer,
           const StatementContext& context);

  // Takes whole rows that have passed CheckNewRows, and returns the new rows in their order.
  Batch Write(const Batch& proposed);
  size_t bytes() const;

 private:
  // A key of the table's, with those values of it that the statement has inserted.
  struct Key {
    const KeyGuard* guard;
    bool is_arbiter;
    KeyIndex seen;
    std::vector<bool> inserted;  // By the numbers of `seen`.
  };

  // For each proposed row, the table's key of the row that it conflicts with, or nothing.
  using Holders = std::vector<std::string>;

  // Some proposed rows, and what was written for them.
  struct Outcome {
    std::vector<uint32_t> sources;
    Batch rows;
  };

  Holders FindHolders(std::span<const RowKeys> keys, size_t rows, const Snapshot& newest) const;
  void Lock(std::span<const RowKeys> keys, const Holders& holders) const;
  Holders Settle(std::span<const RowKeys> keys, size_t rows, SnapshotPtr& newest) const;
  Outcome Update(const Batch& proposed, const Holders& holders, const Snapshot& newest);
  Outcome Insert(const Batch& proposed, std::span<const RowKeys> keys, const Holders& holders);

  const Relation& table_;
  const BoundConflict& conflict_;
  TableWriter& writer_;
  const StatementContext& context_;
  std::vector<Key> keys_;
  KeyIndex updated_;  // The table's keys of the rows that were.
};

}  // namespace freshet
