// Applies rows of a sink to its table, each call as one statement. All throw as DML does.
#pragma once

#include <memory>

#include "server/statement/statement_context.h"
#include "sql/binder/bind_table_sink.h"
#include "sql/types/batch.h"

namespace freshet {

class TableChanges {
 public:
  explicit TableChanges(RelationId sink) : sink_(sink) {}

  // Of rows with one key, the last counts.
  void Put(const Batch& rows, const StatementContext& context);

  // Deletes whichever rows have their keys.
  void Remove(const Batch& rows, const StatementContext& context);

 private:
  // Locks the table and binds again if the catalog has changed. Throws StaleStatement.
  void Begin(const StatementContext& context);

  RelationId sink_;
  CatalogPtr catalog_;
  std::shared_ptr<const TableSinkWrites> writes_;  // For `catalog_`.
};

}  // namespace freshet
