// For a statement that learns, deep in its work, that another transaction has changed a row or a
// definition since its snapshot. Under READ COMMITTED it is undone and runs again on the newest
// version. It keeps its locks, so the same cause cannot stop it twice.
#pragma once

#include <optional>

#include "server/statement/statement_context.h"
#include "sql/binder/bound_statement.h"

namespace freshet {

// Unwinds the statement. Where nothing catches it, the client gets 40001.
class StaleStatement : public SqlError {
 public:
  StaleStatement();
};

// Throws StaleStatement, or a plain 40001 if the transaction keeps its snapshot.
[[noreturn]] void StartOver(const StatementContext& context);

// Whether foreign keys may lead it to tables that it does not name, and so does not lock at first.
bool FollowsForeignKeys(const BoundStatement& statement, const Catalog& catalog);

// Gives what `run` does, which is an optional; or nothing, with its changes undone, to run again.
template <typename Run>
auto RunUnlessStale(Transaction& transaction, const Run& run) -> decltype(run()) {
  const Transaction::Mark start = transaction.SetMark();
  try {
    return run();
  } catch (const StaleStatement&) {
    transaction.UndoChanges(start);
    return std::nullopt;
  }
}

}  // namespace freshet
