#include "server/session/session_directory.h"

#include <fmt/core.h>

#include <limits>
#include <random>

namespace freshet {

pg::BackendKey SessionDirectory::Add(Interrupter& interrupter) {
  const auto secret = static_cast<int32_t>(std::random_device("/dev/urandom")());
  const std::lock_guard guard(mutex_);
  if (by_process_id_.size() >= kMaxSessions) {
    throw SqlError(SqlState::kTooManyConnections, "sorry, too many clients already")
        .WithDetail(fmt::format("The server takes {} sessions at a time.", kMaxSessions));
  }
  do {
    last_process_id_ = last_process_id_ % std::numeric_limits<int32_t>::max() + 1;
  } while (!by_process_id_.try_emplace(last_process_id_, Entry{secret, &interrupter}).second);
  return {last_process_id_, secret};
}

void SessionDirectory::Remove(pg::BackendKey key) {
  const std::lock_guard guard(mutex_);
  by_process_id_.erase(key.process_id);
}

void SessionDirectory::Cancel(pg::BackendKey key) {
  const std::lock_guard guard(mutex_);
  const auto found = by_process_id_.find(key.process_id);
  if (found != by_process_id_.end() && found->second.secret == key.secret) {
    found->second.interrupter->Interrupt(Interrupter::Cause::kRequest);
  }
}

}  // namespace freshet
