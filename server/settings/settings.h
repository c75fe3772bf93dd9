// One session's settings. A change is undone if its transaction rolls back.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/output_style.h"
#include "sql/types/session_zone.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

inline constexpr std::string_view kIsSuperuser = "is_superuser";
inline constexpr std::string_view kRole = "role";  // "none" stands for the session's user.
inline constexpr std::string_view kSearchPath = "search_path";
inline constexpr std::string_view kSessionAuthorization = "session_authorization";
inline constexpr std::string_view kTimeZone = "TimeZone";
inline constexpr std::string_view kTransactionIsolation = "transaction_isolation";
inline constexpr std::string_view kTransactionReadOnly = "transaction_read_only";

// Names ignore case. One with a dot is the application's own, and takes any text. Other unknown
// names throw 42704. Whether a role exists and may be taken is for change_setting.h to check.
class Settings {
  // By canonical name; a setting that is absent has its default.
  using Values = std::map<std::string, std::string, std::less<>>;

  // The values while a transaction has changed some.
  struct Uncommitted {
    Values visible;
    Values after_commit;  // Without the local changes.
  };

 public:
  enum class Source : uint8_t { kDefault, kInitial, kSession };

  // A start-up parameter, which is also what RESET goes back to.
  void SetInitial(std::string_view name, std::string_view value);

  // No value means the initial one. A local change lasts until the end of the transaction.
  void Set(std::string_view name, std::optional<std::string_view> value, bool local);
  void ResetAll();  // But for the role, the session's user and the transaction's modes.

  // For a setting that clients cannot change, such as is_superuser. No rollback undoes it.
  void SetByServer(std::string_view canonical_name, std::string_view value);

  std::string_view Get(std::string_view name) const;
  std::optional<std::string_view> TryGet(std::string_view name) const;  // Nothing if unknown.
  std::string_view GetInitial(std::string_view name) const;
  Source SourceOf(std::string_view canonical_name) const;

  // Rises whenever a value may have changed.
  uint64_t version() const { return version_; }

  void Commit();
  void Rollback();

  // For a savepoint: Restore undoes what the transaction has changed since Save.
  using Saved = std::optional<Uncommitted>;
  Saved Save() const { return uncommitted_; }
  void Restore(Saved saved);

  // Writes a ParameterStatus for each reported setting that differs from what was last written.
  void ReportChanges(pg::BackendWriter& writer);

  bool repeatable_read() const { return repeatable_read_; }
  bool read_only() const { return read_only_; }
  std::optional<std::string_view> search_path() const { return Find(kSearchPath); }  // If set.
  pg::Severity least_severity() const;
  const ZonePtr& zone() const { return zone_; }
  const OutputStyle& style() const { return style_; }

  // Zero for none.
  std::chrono::milliseconds statement_timeout() const { return statement_timeout_; }
  std::chrono::milliseconds lock_timeout() const { return lock_timeout_; }
  std::chrono::milliseconds idle_in_transaction_timeout() const {
    return idle_in_transaction_timeout_;
  }
  std::chrono::milliseconds idle_session_timeout() const { return idle_session_timeout_; }

 private:
  const Values& visible() const { return uncommitted_ ? uncommitted_->visible : committed_; }
  Uncommitted& Change();
  void NoteChange();  // Due after each change of visible().
  std::optional<std::string_view> Find(std::string_view canonical_name) const;
  std::chrono::milliseconds FindDuration(std::string_view canonical_name) const;

  Values initial_;
  Values committed_;
  std::optional<Uncommitted> uncommitted_;
  Values by_server_;
  Values reported_;
  bool may_need_report_ = true;
  uint64_t version_ = 0;

  // What NoteChange derives, since each statement asks for it.
  bool repeatable_read_ = false;
  bool read_only_ = false;
  std::chrono::milliseconds statement_timeout_{};
  std::chrono::milliseconds lock_timeout_{};
  std::chrono::milliseconds idle_in_transaction_timeout_{};
  std::chrono::milliseconds idle_session_timeout_{};
  OutputStyle style_;
  std::string zone_name_;
  ZonePtr zone_;
};

}  // namespace freshet
