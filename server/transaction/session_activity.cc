#include "server/transaction/session_activity.h"

#include <utility>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

constexpr size_t kMaxKeptQueryBytes = 64 << 10;

thread_local SessionActivity* current_activity = nullptr;

}  // namespace

SessionActivity::SessionActivity(const Clock& clock, ClientInfo connection) : clock_(clock) {
  report_.connection = std::move(connection);
  report_.session_start = report_.state_change = WallTime(clock_);
}

void SessionActivity::NoteEncryption(Encryption encryption) {
  const std::lock_guard guard(mutex_);
  report_.connection.encryption = std::move(encryption);
}

void SessionActivity::NoteLogin(int32_t process_id, RelationId database, RelationId role) {
  const std::lock_guard guard(mutex_);
  report_.process_id = process_id;
  report_.database = database;
  report_.role = role;
}

void SessionActivity::NoteQuery(std::string_view sql) {
  query_bytes_ = sql.size();
  if (sql.size() > kMaxActivityQueryBytes && sql.size() <= kMaxKeptQueryBytes) long_query_ = sql;
  const TimestampTz now = WallTime(clock_);
  const std::lock_guard guard(mutex_);
  report_.is_active = true;
  report_.query = TruncateToBytes(sql, kMaxActivityQueryBytes);
  report_.query_start = report_.state_change = now;
  if (!report_.transaction_start) report_.transaction_start = now;
}

void SessionActivity::NoteReady(pg::TransactionStatus status, const Settings& settings) {
  const TimestampTz now = WallTime(clock_);
  const std::lock_guard guard(mutex_);
  report_.is_active = false;
  report_.status = status;
  report_.state_change = now;
  if (status != pg::TransactionStatus::kInBlock) report_.transaction_start.reset();
  if (std::exchange(settings_version_, settings.version()) != settings.version())
    report_.application_name = settings.Get("application_name");
}

void SessionActivity::NoteWait(WaitEvent wait) {
  const std::lock_guard guard(mutex_);
  report_.wait = wait;
}

ActivityReport SessionActivity::Report() const {
  const std::lock_guard guard(mutex_);
  return report_;
}

std::string_view SessionActivity::WholeQuery() const {
  if (query_bytes_ <= kMaxActivityQueryBytes) return report_.query;
  if (query_bytes_ <= kMaxKeptQueryBytes) return long_query_;
  throw SqlError(SqlState::kProgramLimitExceeded, "the query is too long for current_query()");
}

int64_t SessionActivity::TransactionId(TimestampTz transaction_start,
                                       const std::function<int64_t()>& draw) {
  if (!numbered_transaction_ || numbered_transaction_->micros != transaction_start.micros) {
    numbered_transaction_ = transaction_start;
    transaction_id_ = draw();
  }
  return transaction_id_;
}

ActivityScope::ActivityScope(SessionActivity& activity) { current_activity = &activity; }
ActivityScope::~ActivityScope() { current_activity = nullptr; }

WaitScope::WaitScope(WaitEvent wait) {
  if (current_activity != nullptr) current_activity->NoteWait(wait);
}

WaitScope::~WaitScope() {
  if (current_activity != nullptr) current_activity->NoteWait({});
}

}  // namespace freshet
