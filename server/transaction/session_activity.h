// What other sessions can see of one: who it is, and what it is doing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "server/settings/settings.h"
#include "sql/functions/session_control.h"
#include "sql/plan/relation_id.h"
#include "storage/runtime/clock.h"

namespace freshet {

inline constexpr size_t kMaxActivityQueryBytes = 1023;

struct Encryption {
  std::string version;
  std::string cipher;
  int bits = 0;
  std::string end_point;  // The certificate's hash, for channel binding. Empty if it has none.
};

struct ClientInfo {
  Endpoint client;
  Endpoint server;
  bool is_loopback = false;
  std::optional<Encryption> encryption;
};

// As pg_stat_activity names it.
struct WaitEvent {
  std::string_view type;
  std::string_view name;
};

struct ActivityReport {
  int32_t process_id = 0;
  RelationId database{};
  RelationId role{};  // The one that logged in.
  ClientInfo connection;
  std::string application_name;

  bool is_active = false;
  pg::TransactionStatus status = pg::TransactionStatus::kIdle;
  WaitEvent wait;
  std::string query;  // The start of the last one, with any secrets that it holds.

  TimestampTz session_start{};
  TimestampTz state_change{};
  std::optional<TimestampTz> transaction_start;
  std::optional<TimestampTz> query_start;
};

// Its session writes it, and any thread may call Report. The mutex is all but never contended.
class SessionActivity {
 public:
  SessionActivity(const Clock& clock, ClientInfo connection);  // `clock` outlives it.

  void NoteEncryption(Encryption encryption);
  void NoteLogin(int32_t process_id, RelationId database, RelationId role);
  void NoteQuery(std::string_view sql);
  void NoteReady(pg::TransactionStatus status, const Settings& settings);
  void NoteWait(WaitEvent wait);

  const ActivityReport& own() const { return report_; }  // For its session alone.
  ActivityReport Report() const;

  // These too are for its session alone. The first throws 54000 if the text was too long to keep.
  std::string_view WholeQuery() const;
  int64_t TransactionId(TimestampTz transaction_start, const std::function<int64_t()>& draw);

 private:
  const Clock& clock_;
  uint64_t settings_version_ = 0;
  size_t query_bytes_ = 0;
  std::string long_query_;                           // One of which the report has only the start.
  std::optional<TimestampTz> numbered_transaction_;  // Its start.
  int64_t transaction_id_ = 0;
  mutable std::mutex mutex_;  // Guards changes of the report, and its reading by others.
  ActivityReport report_;
};

// Names the session that the thread is serving, so that a wait deep in a statement can be shown.
class ActivityScope {
 public:
  explicit ActivityScope(SessionActivity& activity);
  ~ActivityScope();
  ActivityScope(const ActivityScope&) = delete;
  ActivityScope& operator=(const ActivityScope&) = delete;
};

// Shows a wait for as long as it lives. Outside an ActivityScope it does nothing.
class WaitScope {
 public:
  explicit WaitScope(WaitEvent wait);
  ~WaitScope();
  WaitScope(const WaitScope&) = delete;
  WaitScope& operator=(const WaitScope&) = delete;
};

}  // namespace freshet
