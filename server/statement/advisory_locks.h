// The advisory locks that a session holds, whatever becomes of its transactions.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "server/transaction/lock_table.h"

namespace freshet {

// A lock that is taken several times must be released as often.
class AdvisoryLocks {
 public:
  explicit AdvisoryLocks(LockTable& table) : locks_(table) {}

  LockSet& locks() { return locks_; }

  void Lock(const AdvisoryKey& key, LockMode mode, const CancelToken& cancel);
  bool TryLock(const AdvisoryKey& key, LockMode mode);
  bool Unlock(const AdvisoryKey& key, LockMode mode);  // False if it is not held.
  void UnlockAll();

 private:
  void CheckRoomFor(LockId lock, LockMode mode) const;

  LockSet locks_;
  std::map<std::pair<LockId, LockMode>, uint64_t> counts_;
};

}  // namespace freshet
