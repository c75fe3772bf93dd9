#include "server/transaction/session_directory.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "sql/types/wall_time.h"
#include "wire/postgres/field_reader.h"
#include "wire/postgres/scram.h"

namespace freshet {

SessionDirectory::SessionDirectory(size_t capacity)
    : capacity_(capacity), start_time_(WallTime(SystemClock())) {}

pg::BackendKey SessionDirectory::Add(Member member, const Relation& role,
                                     const Relation& database) {
  const int32_t secret = pg::FieldReader(pg::RandomBytes(sizeof(int32_t))).Int32();
  const std::lock_guard guard(mutex_);
  CheckLimits(role, database);
  do {
    last_process_id_ = last_process_id_ % std::numeric_limits<int32_t>::max() + 1;
  } while (by_process_id_.contains(last_process_id_));
  member.activity->NoteLogin(last_process_id_, database.id, role.id);
  by_process_id_.emplace(last_process_id_, Entry{secret, role.id, database.id, std::move(member)});
  return {last_process_id_, secret};
}

void SessionDirectory::Remove(pg::BackendKey key) {
  const std::lock_guard guard(mutex_);
  by_process_id_.erase(key.process_id);
}

std::vector<ActivityReport> SessionDirectory::Reports() const {
  const std::lock_guard guard(mutex_);
  std::vector<ActivityReport> reports;
  reports.reserve(by_process_id_.size());
  for (const auto& [process_id, entry] : by_process_id_)
    reports.push_back(entry.member.activity->Report());
  return reports;
}

std::vector<int32_t> SessionDirectory::SessionsIn(RelationId database) const {
  const std::lock_guard guard(mutex_);
  std::vector<int32_t> process_ids;
  for (const auto& [process_id, entry] : by_process_id_) {
    if (entry.database == database) process_ids.push_back(process_id);
  }
  return process_ids;
}

std::optional<RelationId> SessionDirectory::RoleOf(int32_t process_id) const {
  const std::lock_guard guard(mutex_);
  const auto found = by_process_id_.find(process_id);
  if (found == by_process_id_.end()) return std::nullopt;
  return found->second.role;
}

void SessionDirectory::Cancel(pg::BackendKey key) {
  const std::lock_guard guard(mutex_);
  const auto found = by_process_id_.find(key.process_id);
  if (found != by_process_id_.end() && found->second.secret == key.secret) {
    found->second.member.interrupter->Interrupt(Interrupter::Cause::kRequest);
  }
}

void SessionDirectory::Cancel(int32_t process_id) {
  const std::lock_guard guard(mutex_);
  if (const auto found = by_process_id_.find(process_id); found != by_process_id_.end())
    found->second.member.interrupter->Interrupt(Interrupter::Cause::kRequest);
}

void SessionDirectory::Terminate(int32_t process_id) {
  const std::lock_guard guard(mutex_);
  const auto found = by_process_id_.find(process_id);
  if (found == by_process_id_.end()) return;
  // In this order, so that the connection has the reason by the time that the statement stops.
  const Member& member = found->second.member;
  member.disconnect(AdminShutdown());
  member.interrupter->Interrupt(Interrupter::Cause::kTermination);
}

void SessionDirectory::CheckLimits(const Relation& role, const Relation& database) const {
  const auto refuse = [](std::string message) {
    return SqlError(SqlState::kTooManyConnections, std::move(message));
  };
  if (by_process_id_.size() >= capacity_) {
    throw refuse("sorry, too many clients already")
        .WithDetail(fmt::format("The server takes {} sessions at a time.", capacity_));
  }
  if (role.role.superuser) return;
  if (by_process_id_.size() + kSuperuserSessions >= capacity_)
    throw refuse(
        "remaining connection slots are reserved for non-replication superuser connections");
  if (IsAtLimit(&Entry::role, role.id, role.role.connection_limit))
    throw refuse(fmt::format("too many connections for role \"{}\"", role.name));
  if (IsAtLimit(&Entry::database, database.id, database.database_options.connection_limit))
    throw refuse(fmt::format("too many connections for database \"{}\"", database.name));
}

bool SessionDirectory::IsAtLimit(RelationId Entry::*field, RelationId id, int32_t limit) const {
  const auto counts = [&](const auto& session) { return session.second.*field == id; };
  return limit >= 0 && std::ranges::count_if(by_process_id_, counts) >= limit;
}

SqlError AdminShutdown() {
  return {SqlState::kAdminShutdown, "terminating connection due to administrator command"};
}

}  // namespace freshet
