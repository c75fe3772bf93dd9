// Where a session stands between BEGIN and COMMIT: its transaction, its savepoints, and whether it
// has failed. Settings, portals and locks end or go back together with the transaction.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/statement/advisory_locks.h"
#include "server/statement/session_state.h"
#include "server/transaction/transaction.h"

namespace freshet {

class TransactionBlock {
 public:
  // The arguments outlive it. Destroying it rolls back, and drops what is temporary.
  TransactionBlock(const Services& services, SessionState& session);
  ~TransactionBlock();
  TransactionBlock(const TransactionBlock&) = delete;
  TransactionBlock& operator=(const TransactionBlock&) = delete;

  pg::TransactionStatus status() const { return status_; }
  bool is_open() const { return status_ != pg::TransactionStatus::kIdle; }
  bool has_savepoints() const { return !savepoints_.empty(); }
  bool was_read_only_at_savepoint() const {
    return has_savepoints() && savepoints_.back().read_only;
  }
  bool has_transaction() const { return transaction_.has_value(); }
  bool has_changes() const { return transaction_ && !transaction_->untouched(); }
  bool has_upstream_claims() const { return transaction_ && transaction_->has_upstream_claims(); }

  // Begins one if there is none. Outside a block it is implicit.
  Transaction& transaction();

  void Begin() { status_ = pg::TransactionStatus::kInBlock; }

  // These end the block, or an implicit transaction. After a Commit that throws, call Fail. With
  // `chain`, a new block begins with the same modes. Both return warnings for the client.
  std::vector<SqlError> Commit(bool chain = false);
  std::vector<SqlError> Rollback(bool chain = false);

  // Goes back to the last savepoint, or else to the start. A block stays failed until the client
  // ends it or names a savepoint.
  void Fail();

  // A name means the last savepoint that has it. These need an open block.
  void DefineSavepoint(std::string name);
  void Release(std::string_view name);
  void RollBackTo(std::string_view name);

  // Takes back all that `work` did if it throws, and throws on. It needs no open block.
  void Attempt(const std::function<void()>& work);

 private:
  // What SET CONSTRAINTS had said, and how much of DeferredChecks was owed.
  struct DeferredMark {
    std::optional<bool> all;
    std::map<RelationId, bool> by_key;
    size_t count = 0;
    size_t bytes = 0;
  };

  struct Savepoint {
    std::string name;
    Transaction::Mark mark;
    DeferredMark deferred;
    uint64_t portal_mark = 0;
    bool read_only = false;
    uint64_t settings_version = 0;
    std::shared_ptr<const Settings::Saved> settings;  // Shared while they stay the same.
  };

  // The values of the settings that a chained block takes over.
  using Modes = std::vector<std::string>;

  Modes CurrentModes() const;
  void BeginChained(const Modes& modes);
  std::vector<SqlError> Abort();
  DeferredMark MarkDeferred();
  void RestoreDeferred(const DeferredMark& mark);
  size_t FindSavepoint(std::string_view name) const;
  void GoBackTo(const Savepoint& savepoint);

  const Services& services_;
  SessionState& session_;
  AdvisoryLocks advisory_locks_;
  std::optional<Transaction> transaction_;
  std::vector<Savepoint> savepoints_;
  pg::TransactionStatus status_ = pg::TransactionStatus::kIdle;
  Modes failed_modes_;  // Of a failed block whose settings have been rolled back.
};

}  // namespace freshet
