// The sessions that are connected: it bounds their number, lists them, and finds one to cancel or
// to end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "server/transaction/interrupter.h"
#include "server/transaction/session_activity.h"
#include "sql/catalog/relation.h"
#include "wire/postgres/frontend_messages.h"

namespace freshet {

inline constexpr size_t kMaxSessions = 10'000;
inline constexpr size_t kSuperuserSessions = 3;  // Of those, so many are for superusers alone.

// Ends a connection and tells its client why. It may be called on any thread, and does not wait.
using Disconnect = std::function<void(SqlError reason)>;

// Thread-safe.
class SessionDirectory {
 public:
  // What it refers to must last until Remove.
  struct Member {
    Interrupter* interrupter = nullptr;
    SessionActivity* activity = nullptr;
    Disconnect disconnect;
  };

  explicit SessionDirectory(size_t capacity = kMaxSessions);

  size_t capacity() const { return capacity_; }
  TimestampTz start_time() const { return start_time_; }

  // Throws 53300 if the server, the role or the database has all the sessions that it may.
  pg::BackendKey Add(Member member, const Relation& role, const Relation& database);
  void Remove(pg::BackendKey key);

  std::vector<ActivityReport> Reports() const;  // By process id.
  std::vector<int32_t> SessionsIn(RelationId database) const;
  std::optional<RelationId> RoleOf(int32_t process_id) const;  // Nothing if it is gone.

  // A wrong key does nothing and gets no answer, as in PostgreSQL.
  void Cancel(pg::BackendKey key);

  // These check no privilege, and do nothing to a session that is gone.
  void Cancel(int32_t process_id);
  void Terminate(int32_t process_id);

 private:
  struct Entry {
    int32_t secret;
    RelationId role;
    RelationId database;
    Member member;
  };

  void CheckLimits(const Relation& role, const Relation& database) const;
  bool IsAtLimit(RelationId Entry::*field, RelationId id, int32_t limit) const;

  size_t capacity_;
  TimestampTz start_time_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<int32_t, Entry> by_process_id_;
  int32_t last_process_id_ = 0;
};

SqlError AdminShutdown();

}  // namespace freshet
