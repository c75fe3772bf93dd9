// One session's settings. A change is undone if its transaction rolls back.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/session_zone.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

inline constexpr std::string_view kSearchPath = "search_path";
inline constexpr std::string_view kTimeZone = "TimeZone";
inline constexpr std::string_view kTransactionIsolation = "transaction_isolation";
inline constexpr std::string_view kTransactionReadOnly = "transaction_read_only";

// Names ignore case. One with a dot is the application's own, and takes any text. Other unknown
// names throw 42704.
class Settings {
 public:
  // A start-up parameter, which is also what RESET goes back to.
  void SetInitial(std::string_view name, std::string_view value);

  // No value means the initial one. A local change lasts until the end of the transaction.
  void Set(std::string_view name, std::optional<std::string_view> value, bool local);
  void ResetAll();

  std::string_view Get(std::string_view name) const;

  // Rises whenever a value may have changed.
  uint64_t version() const { return version_; }

  void Commit();
  void Rollback();

  // Writes a ParameterStatus for each reported setting that differs from what was last written.
  void ReportChanges(pg::BackendWriter& writer);

  bool repeatable_read() const;
  bool read_only() const;
  std::optional<std::string_view> search_path() const { return Find(kSearchPath); }  // If set.
  std::chrono::milliseconds statement_timeout() const;  // Zero for none.
  pg::Severity least_severity() const;
  const ZonePtr& zone() const { return zone_; }

 private:
  // By canonical name; a setting that is absent has its default.
  using Values = std::map<std::string, std::string, std::less<>>;

  // The values while a transaction has changed some.
  struct Uncommitted {
    Values visible;
    Values after_commit;  // Without the local changes.
  };

  const Values& visible() const { return uncommitted_ ? uncommitted_->visible : committed_; }
  Uncommitted& Change();
  void NoteChange();  // Due after each change of visible().
  std::optional<std::string_view> Find(std::string_view canonical_name) const;

  Values initial_;
  Values committed_;
  std::optional<Uncommitted> uncommitted_;
  Values reported_;
  bool may_need_report_ = true;
  uint64_t version_ = 0;
  std::string zone_name_;
  ZonePtr zone_;
};

}  // namespace freshet
