#include "server/statement/advisory_locks.h"

#include <fmt/core.h>

#include <memory>

#include "server/statement/session_state.h"
#include "server/statement/statement_environment.h"
#include "sql/functions/advisory_locker.h"

namespace freshet {
namespace {

constexpr size_t kMaxSessionLocks = 65'536;

class StatementLocker final : public AdvisoryLocker {
 public:
  explicit StatementLocker(const StatementContext& context)
      : context_(context), session_locks_(*context.session.advisory_locks) {}

  void Lock(const Request& request) override {
    const AdvisoryKey key = KeyOf(request);
    if (request.level == Level::kSession) {
      session_locks_.Lock(key, ModeOf(request), context_.cancel);
      return;
    }
    context_.transaction.Reserve(0);
    context_.transaction.locks().Acquire(key, context_.cancel, ModeOf(request));
  }

  bool TryLock(const Request& request) override {
    if (request.level == Level::kSession)
      return session_locks_.TryLock(KeyOf(request), ModeOf(request));
    context_.transaction.Reserve(0);
    return context_.transaction.locks().TryAcquire(KeyOf(request), ModeOf(request));
  }

  bool Unlock(const Request& request) override {
    if (session_locks_.Unlock(KeyOf(request), ModeOf(request))) return true;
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

  AdvisoryKey KeyOf(const Request& request) const {
    return {context_.session.database, request.key, request.is_pair};
  }

  const StatementContext& context_;
  AdvisoryLocks& session_locks_;
};

}  // namespace

void AdvisoryLocks::Lock(const AdvisoryKey& key, LockMode mode, const CancelToken& cancel) {
  CheckRoomFor(key.lock(), mode);
  locks_.Acquire(key, cancel, mode);
  ++counts_[{key.lock(), mode}];
}

bool AdvisoryLocks::TryLock(const AdvisoryKey& key, LockMode mode) {
  CheckRoomFor(key.lock(), mode);
  if (!locks_.TryAcquire(key, mode)) return false;
  ++counts_[{key.lock(), mode}];
  return true;
}

bool AdvisoryLocks::Unlock(const AdvisoryKey& key, LockMode mode) {
  const LockId lock = key.lock();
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
