#include "server/session/transaction_block.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/statement/portal_table.h"
#include "server/statement/session_roles.h"
#include "server/statement/temporary_relations.h"

namespace freshet {
namespace {

using Status = pg::TransactionStatus;

constexpr size_t kMaxSavepoints = 1'000'000;

constexpr std::array<std::string_view, 3> kModes = {kTransactionIsolation, kTransactionReadOnly,
                                                    "transaction_deferrable"};

// The end of a transaction or savepoint may take back a SET ROLE.
template <typename Change>
void ChangeSettings(const Services& services, SessionState& session, const Change& change) {
  const uint64_t version = session.settings.version();
  change(session.settings);
  if (session.settings.version() != version)
    NoteCurrentUser(session, *services.coordinator.Current()->catalog);
}

}  // namespace

TransactionBlock::TransactionBlock(const Services& services, SessionState& session)
    : services_(services), session_(session), advisory_locks_(services.locks) {
  session.advisory_locks = &advisory_locks_;
}

TransactionBlock::~TransactionBlock() {
  transaction_.reset();
  SweepTemporaryRelations(services_, session_);
}

Transaction& TransactionBlock::transaction() {
  return transaction_ ? *transaction_ : transaction_.emplace(services_, &advisory_locks_.locks());
}

std::vector<SqlError> TransactionBlock::Commit(bool chain) {
  const Modes modes = chain ? CurrentModes() : Modes();
  status_ = Status::kIdle;  // A commit that fails ends the block too.
  savepoints_ = std::vector<Savepoint>();
  session_.portals->PrepareCommit();
  std::vector<SqlError> warnings;
  if (transaction_) warnings = transaction_->Commit();
  session_.portals->EndTransaction(/*committed=*/true);
  transaction_.reset();
  ChangeSettings(services_, session_, [](Settings& settings) { settings.Commit(); });
  if (chain) BeginChained(modes);
  return warnings;
}

std::vector<SqlError> TransactionBlock::Rollback(bool chain) {
  Modes modes = std::exchange(failed_modes_, {});
  if (chain && modes.empty()) modes = CurrentModes();
  status_ = Status::kIdle;
  std::vector<SqlError> warnings = Abort();
  if (chain) BeginChained(modes);
  return warnings;
}

void TransactionBlock::Fail() {
  if (has_savepoints()) {
    GoBackTo(savepoints_.back());
  } else {
    if (status_ == Status::kInBlock) failed_modes_ = CurrentModes();
    Abort();
  }
  if (status_ == Status::kInBlock) status_ = Status::kFailed;
}

std::vector<SqlError> TransactionBlock::Abort() {
  savepoints_ = std::vector<Savepoint>();
  session_.portals->EndTransaction(/*committed=*/false);
  std::vector<SqlError> warnings;
  if (transaction_) warnings = transaction_->Rollback();
  transaction_.reset();
  ChangeSettings(services_, session_, [](Settings& settings) { settings.Rollback(); });
  return warnings;
}

TransactionBlock::Modes TransactionBlock::CurrentModes() const {
  Modes modes;
  modes.reserve(kModes.size());
  for (const std::string_view name : kModes) modes.emplace_back(session_.settings.Get(name));
  return modes;
}

void TransactionBlock::BeginChained(const Modes& modes) {
  for (size_t i = 0; i < kModes.size(); ++i)
    session_.settings.Set(kModes[i], modes[i], /*local=*/true);
  transaction();
  Begin();
}

void TransactionBlock::DefineSavepoint(std::string name) {
  if (savepoints_.size() == kMaxSavepoints) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a transaction may have at most {} savepoints", kMaxSavepoints))
        .WithHint("Release those that are no longer needed.");
  }
  const Settings& settings = session_.settings;
  Savepoint savepoint{.name = std::move(name),
                      .mark = transaction().SetMark(),
                      .deferred = MarkDeferred(),
                      .portal_mark = session_.portals->Mark(),
                      .read_only = settings.read_only(),
                      .settings_version = settings.version()};
  if (has_savepoints() && savepoints_.back().settings_version == settings.version()) {
    savepoint.settings = savepoints_.back().settings;
  } else {
    savepoint.settings = std::make_shared<const Settings::Saved>(settings.Save());
  }
  savepoints_.push_back(std::move(savepoint));
}

void TransactionBlock::Release(std::string_view name) {
  const size_t index = FindSavepoint(name);
  // Unlike other settings, READ ONLY ends with the savepoint under which it was set.
  if (session_.settings.read_only() && !savepoints_[index].read_only)
    session_.settings.Set(kTransactionReadOnly, "off", /*local=*/true);
  savepoints_.resize(index);
  if (savepoints_.empty()) transaction().ForgetMarks();
}

void TransactionBlock::RollBackTo(std::string_view name) {
  savepoints_.resize(FindSavepoint(name) + 1);
  GoBackTo(savepoints_.back());
  status_ = Status::kInBlock;
}

// No savepoint of a client's has an empty name.
void TransactionBlock::Attempt(const std::function<void()>& work) {
  DefineSavepoint("");
  try {
    work();
  } catch (...) {
    GoBackTo(savepoints_.back());
    Release("");
    throw;
  }
  Release("");
}

size_t TransactionBlock::FindSavepoint(std::string_view name) const {
  for (size_t index = savepoints_.size(); index-- > 0;) {
    if (savepoints_[index].name == name) return index;
  }
  throw SqlError(SqlState::kInvalidSavepointSpecification,
                 fmt::format("savepoint \"{}\" does not exist", name));
}

TransactionBlock::DeferredMark TransactionBlock::MarkDeferred() {
  const DeferredChecks& deferred = transaction().deferred();
  return {deferred.all, deferred.by_key, deferred.checks.size(), deferred.bytes};
}

void TransactionBlock::RestoreDeferred(const DeferredMark& mark) {
  DeferredChecks& deferred = transaction().deferred();
  deferred.all = mark.all;
  deferred.by_key = mark.by_key;
  deferred.checks.resize(mark.count);
  deferred.bytes = mark.bytes;
}

void TransactionBlock::GoBackTo(const Savepoint& savepoint) {
  session_.portals->CloseSince(savepoint.portal_mark);
  transaction().UndoChanges(savepoint.mark);
  RestoreDeferred(savepoint.deferred);
  transaction().locks().ReleaseAllBut(savepoint.mark.lock_count);
  if (session_.settings.version() == savepoint.settings_version) return;
  ChangeSettings(services_, session_,
                 [&](Settings& settings) { settings.Restore(*savepoint.settings); });
}

}  // namespace freshet
