// A subscriber's rows, as they come.
#pragma once

#include <cstddef>
#include <cstdint>

#include "server/statement/cursor.h"
#include "sql/types/sql_error.h"

namespace freshet {

inline constexpr int64_t kEndOfTime = INT64_MAX;  // As a timestamp.

// Used by one thread at a time.
class Subscription {
 public:
  enum class State : uint8_t { kHasRows, kNeedsThread, kCaughtUp, kEnded };

  virtual ~Subscription() = default;

  // Makes all that has been committed available, and gives its timestamp. It may wait.
  virtual int64_t Refresh() = 0;

  // Finds the next rows. It begins no version once it has given all up to `enough`.
  virtual State Advance(bool may_wait, int64_t enough) = 0;

  // After kHasRows, from one to `limit` of them. They last until Advance.
  virtual Cursor::Rows Take(size_t limit) = 0;

  // Lets go of the store's version, since the client may now take its time.
  virtual void Pause() = 0;

  // For when a statement has failed, and its client may have lost rows that it had taken.
  void Spoil() { is_spoiled_ = true; }

 protected:
  void ThrowIfSpoiled() const {
    if (!is_spoiled_) return;
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   "the subscription cannot go on after an error");
  }

 private:
  bool is_spoiled_ = false;
};

}  // namespace freshet
