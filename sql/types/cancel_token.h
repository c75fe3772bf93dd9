// How one thread asks another to give up a statement.
#pragma once

#include <atomic>

#include "sql/types/sql_error.h"

namespace freshet {

class CancelToken {
 public:
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }
  void Reset() { cancelled_.store(false, std::memory_order_relaxed); }
  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }

  // Long work calls this once a batch, and waits call it several times a second.
  void ThrowIfCancelled() const {
    if (cancelled())
      throw SqlError(SqlState::kQueryCanceled, "canceling statement due to user request");
  }

 private:
  std::atomic<bool> cancelled_ = false;
};

}  // namespace freshet
