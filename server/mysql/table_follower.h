// Applies the binlog's rows and statements to one captured table, or halts it.
#pragma once

#include <string>
#include <vector>

#include "server/capture/transaction_collector.h"
#include "server/mysql/column_mapping.h"
#include "server/mysql/definition_history.h"

namespace freshet::mysql {

// In each call, `place` is that of the transaction that `collector` has begun.
class TableFollower {
 public:
  // `settings` and `history` outlive this.
  TableFollower(RelationPtr table, const SourceSettings& settings, DefinitionHistory& history);

  RelationId id() const { return table_->id; }
  const TableName& upstream() const { return upstream_; }

  // Takes a table map's description of the rows that follow, and says whether they are wanted.
  bool Map(std::string_view description, LogPlace place, TransactionCollector& collector);
  void ApplyRows(const RowsEvent& rows, TransactionCollector& collector);

  void ApplyStatement(const LoggedStatement& statement, LogPlace place,
                      TransactionCollector& collector);

  // Unless the table's snapshot is newer than `place`.
  void Halt(const SqlError& cause, LogPlace place, TransactionCollector& collector);

 private:
  void Describe(const TableDefinition& definition, std::string_view description);
  void ApplyChange(RowChange change, TableRows& out);
  void AddValues(const RowImage& image, bool only_key, TableRows& out);
  bool HasNewKey() const;
  TableDefinition Altered(const TableDefinition& before, const LoggedStatement& statement) const;

  RelationPtr table_;
  const SourceSettings& settings_;
  DefinitionHistory& history_;
  TableName upstream_;

  // The last two were made from the first two.
  DefinitionPtr definition_;
  std::string description_;
  std::vector<MappedColumn> columns_;
  std::vector<PackedColumn> packed_;

  RowImage before_;
  RowImage after_;
};

}  // namespace freshet::mysql
