#include "server/session/advisory_locks.h"

#include <absl/hash/hash.h>
#include <fmt/core.h>

#include <memory>

#include "server/session/session_state.h"
#include "server/session/statement_environment.h"
#include "sql/functions/advisory_locker.h"

namespace freshet {
namespace {

constexpr size_t kMaxSessionLocks = 65'536;

class StatementLocker final : public AdvisoryLocker {
 public:
  explicit StatementLocker(const StatementContext& context)
      : context_(context), session_locks_(*context.session.advisory_locks) {}

  void Lock(const Request& request) override {
    const LockId lock = IdOf(request);
    if (request.level == Level::kSession) {
      session_locks_.Lock(lock, ModeOf(request), context_.cancel);
      return;
    }
    context_.transaction.Reserve(0);
    context_.transaction.locks().Acquire({&lock, 1}, context_.cancel, ModeOf(request));
  }

  bool TryLock(const Request& request) override {
    if (request.level == Level::kSession)
      return session_locks_.TryLock(IdOf(request), ModeOf(request));
    context_.transaction.Reserve(0);
    return context_.transaction.locks().TryAcquire(IdOf(request), ModeOf(request));
  }

  bool Unlock(const Request& request) override {
    if (session_locks_.Unlock(IdOf(request), ModeOf(request))) return true;
    context_.output.Warn(
        SqlError(SqlState::kWarning, fmt::format("you don't own a lock of type {}",
                                                 request.shared ? "ShareLock" : "ExclusiveLock")));
    return false;
  }

  void UnlockAll() override { session_locks_.UnlockAll(); }

 private:
  static LockMode ModeOf(const Request& request) {
    return request.shared ? LockMode::kShare : LockMode::kExclusive;
  }

  // Each database has keys of its own.
  LockId IdOf(const Request& request) const {
    return LockId{absl::HashOf(context_.session.database, request.is_pair, request.key)};
  }

  const StatementContext& context_;
  AdvisoryLocks& session_locks_;
};

}  // namespace

void AdvisoryLocks::Lock(LockId lock, LockMode mode, const CancelToken& cancel) {
  CheckRoomFor(lock, mode);
  locks_.Acquire({&lock, 1}, cancel, mode);
  ++counts_[{lock, mode}];
}

bool AdvisoryLocks::TryLock(LockId lock, LockMode mode) {
  CheckRoomFor(lock, mode);
  if (!locks_.TryAcquire(lock, mode)) return false;
  ++counts_[{lock, mode}];
  return true;
}

bool AdvisoryLocks::Unlock(LockId lock, LockMode mode) {
  const auto count = counts_.find({lock, mode});
  if (count == counts_.end()) return false;
  if (--count->second > 0) return true;
  counts_.erase(count);
  locks_.Release(lock, mode);
  return true;
}

void AdvisoryLocks::UnlockAll() {
  counts_.clear();
  locks_.ReleaseAllBut(0);
}

void AdvisoryLocks::CheckRoomFor(LockId lock, LockMode mode) const {
  if (counts_.size() < kMaxSessionLocks || counts_.contains({lock, mode})) return;
  throw SqlError(SqlState::kProgramLimitExceeded,
                 fmt::format("a session may hold at most {} advisory locks", kMaxSessionLocks));
}

std::shared_ptr<AdvisoryLocker> MakeAdvisoryLocker(const StatementContext& context) {
  return std::make_shared<StatementLocker>(context);
}

}  // namespace freshet
