// One client's SQL state: its settings, prepared statements and transaction. It knows what
// statements mean, and nothing of the messages that carry them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "server/session/catalog_as_seen.h"
#include "server/session/transaction_block.h"
#include "server/statement/client_output.h"
#include "server/statement/portal_table.h"
#include "server/statement/session_state.h"
#include "server/statement/statement_context.h"
#include "server/statement/statement_result.h"

namespace freshet {

// Any statement begins a transaction if there is none. Outside a block (BEGIN), that lasts until
// FinishImplicit. After any exception, call Fail. Used by one thread at a time.
class Session {
 public:
  // The arguments outlive it.
  Session(const Services& services, ClientLink& link, const CancelToken& cancel);

  SessionState& state() { return state_; }
  Settings& settings() { return state_.settings; }
  SqlDialect dialect() const;  // In which its next statement is read.
  ClientOutput& output() { return output_; }
  StatementTable& statements() { return statements_; }
  PortalTable& portals() { return portals_; }

  pg::TransactionStatus status() const { return block_.status(); }
  bool in_transaction() const { return block_.has_transaction() || block_.is_open(); }

  // Whether ending the transaction may take time.
  bool has_changes() const { return block_.has_changes(); }

  // Whether even Fail may, because it has something to release in a captured database.
  bool has_upstream_claims() const { return block_.has_upstream_claims(); }

  // Throws 25P02 in a failed block, unless `statement` ends it.
  void CheckRunnable(const PreparedStatement& statement) const;

  // Resolves the types of the statement's parameters and result.
  void Prepare(PreparedStatement& statement);

  // `among_several` says that it shares a simple query with others, which makes them a block.
  StatementResult Execute(PreparedStatement& statement, std::span<const Value> parameters,
                          bool among_several = false);

  // Never waits. Nothing unless it is a look-up by key whose plan and row are both at hand.
  std::optional<StatementResult> TryExecuteAtOnce(const PreparedStatement& statement,
                                                  std::span<const Value> parameters);

  // Never waits. Nothing unless it is a quick insert (quick_insert.h) outside a block.
  std::optional<StatementResult> TryInsertAtOnce(const PreparedStatement& statement,
                                                 std::span<const Value> parameters);

  // For an implicit transaction of such inserts alone. Once `done` has been called, on any thread,
  // FinishImplicit does not wait.
  void StartCommit(std::function<void()> done) { OpenTransaction().StartCommit(std::move(done)); }

  // What a statement that begins now runs in.
  StatementContext NewContext(std::span<const Value> parameters);

  void Discard(ast::Discard what);

  void Attempt(const std::function<void()>& work) { block_.Attempt(work); }

  // Commits, unless a block is open.
  void FinishImplicit();

  // Rolls back, to the last savepoint if there is one. A block stays failed until the client ends
  // it or names a savepoint.
  void Fail();

  // Rolls back all of the transaction, for a client that has gone.
  void Abandon() { block_.Rollback(); }

 private:
  Transaction& OpenTransaction() { return block_.transaction(); }
  void Commit(bool chain);
  StatementContext NewCommandContext();
  StatementContext ContextFor(ReadView view, std::span<const Value> parameters);
  void WarnOutsideBlock(std::string_view command);
  void SetModes(const ast::TransactionModes& modes);
  void ChangeSetting(std::string_view name, std::optional<std::string_view> value, bool local);

  StatementResult Run(const ast::Begin& begin);
  StatementResult Run(const ast::Commit& commit);
  StatementResult Run(const ast::Rollback& rollback);
  StatementResult Run(const ast::SetTransaction& set);
  StatementResult Run(const ast::Set& set);
  StatementResult Run(const ast::Reset& reset);
  StatementResult Run(const ast::Show& show);
  StatementResult Run(const ast::Flush& flush);
  StatementResult Run(const ast::Savepoint& savepoint);
  StatementResult Run(const ast::LockTables& lock);
  StatementResult Run(const ast::Upkeep& upkeep);
  StatementResult Run(const ast::Deallocate& deallocate);

  const Services& services_;
  const CancelToken& cancel_;
  StatementTable statements_;
  SessionState state_;
  ClientOutput output_;
  CatalogAsSeen catalog_as_seen_;
  TransactionBlock block_;
  PortalTable portals_;  // Their rows are read through the transaction.
  bool among_several_ = false;
};

}  // namespace freshet
