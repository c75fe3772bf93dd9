#include "server/settings/settings.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/settings/known_settings.h"

namespace freshet {
namespace {

// These bound the application's own settings.
constexpr size_t kMaxSettings = 1000;
constexpr size_t kMaxSettingBytes = size_t{64} << 10;

SqlError Unrecognized(std::string_view name) {
  return {SqlState::kUndefinedObject,
          fmt::format("unrecognized configuration parameter \"{}\"", name)};
}

std::string CanonicalName(std::string_view name) {
  if (const SettingDefinition* known = FindSetting(name)) return std::string(known->name);
  if (name.find('.') == std::string_view::npos) throw Unrecognized(name);
  return absl::AsciiStrToLower(std::string(name));
}

void CheckChangeable(const SettingDefinition& known) {
  if (known.context == SettingDefinition::Context::kUser) return;
  const bool is_fixed = known.context == SettingDefinition::Context::kInternal;
  throw SqlError(SqlState::kCantChangeRuntimeParam,
                 fmt::format("parameter \"{}\" cannot be changed{}", known.name,
                             is_fixed ? "" : " without restarting the server"));
}

std::string CanonicalValue(std::string_view name, std::string_view value) {
  if (name.size() + value.size() > kMaxSettingBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a setting may have at most {} bytes", kMaxSettingBytes));
  }
  const SettingDefinition* known = FindSetting(name);
  if (known == nullptr) return std::string(value);
  CheckChangeable(*known);
  return CanonicalSettingValue(*known, value);
}

int32_t ParseInteger(std::string_view name, std::string_view value) {
  return ParseIntegerSetting(*FindSetting(name), value);
}

// The setting that gives each transaction its first value of `name`, if there is one.
std::optional<std::string_view> TransactionDefault(std::string_view name) {
  if (name == kTransactionIsolation) return "default_transaction_isolation";
  if (name == kTransactionReadOnly) return "default_transaction_read_only";
  if (name == "transaction_deferrable") return "default_transaction_deferrable";
  return std::nullopt;
}

}  // namespace

void Settings::SetInitial(std::string_view name, std::string_view value) {
  const std::string canonical = CanonicalName(name);
  if (TransactionDefault(canonical)) {
    throw SqlError(SqlState::kCantChangeRuntimeParam,
                   fmt::format("parameter \"{}\" cannot be set at start-up", canonical))
        .WithHint(fmt::format("Set \"default_{}\".", canonical));
  }
  initial_[canonical] = committed_[canonical] = CanonicalValue(canonical, value);
  NoteChange();
}

void Settings::Set(std::string_view name, std::optional<std::string_view> value, bool local) {
  const std::string canonical = CanonicalName(name);
  const std::string checked = CanonicalValue(canonical, value ? *value : GetInitial(canonical));
  if (std::max(visible().size(), by_server_.size()) >= kMaxSettings && !Find(canonical)) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a session may change at most {} settings", kMaxSettings));
  }
  // As in PostgreSQL, a rollback leaves a setting of the application's empty, and not unknown.
  if (FindSetting(canonical) == nullptr) by_server_.try_emplace(canonical);
  Uncommitted& values = Change();
  values.visible[canonical] = checked;
  if (!local && !TransactionDefault(canonical)) values.after_commit[canonical] = checked;
  NoteChange();
}

void Settings::ResetAll() {
  for (const auto& [name, value] : Values(visible())) {
    if (TransactionDefault(name) || name == kRole || name == kSessionAuthorization) continue;
    Set(name, std::nullopt, /*local=*/false);
  }
}

void Settings::SetByServer(std::string_view canonical_name, std::string_view value) {
  if (Find(canonical_name) == value) return;
  by_server_[std::string(canonical_name)] = value;
  may_need_report_ = true;
}

std::string_view Settings::Get(std::string_view name) const {
  if (const std::optional<std::string_view> value = TryGet(name)) return *value;
  throw Unrecognized(name);
}

std::optional<std::string_view> Settings::TryGet(std::string_view name) const {
  if (const SettingDefinition* known = FindSetting(name)) {
    return Find(known->name).value_or(known->default_value);
  }
  return Find(absl::AsciiStrToLower(std::string(name)));
}

std::string_view Settings::GetInitial(std::string_view name) const {
  if (const auto initial = initial_.find(CanonicalName(name)); initial != initial_.end()) {
    return initial->second;
  }
  const SettingDefinition* known = FindSetting(name);
  return known != nullptr ? std::string_view(known->default_value) : "";
}

Settings::Source Settings::SourceOf(std::string_view canonical_name) const {
  const auto found = visible().find(canonical_name);
  if (found != visible().end() && found->second != GetInitial(canonical_name)) {
    return Source::kSession;
  }
  return initial_.contains(canonical_name) ? Source::kInitial : Source::kDefault;
}

void Settings::Commit() {
  if (uncommitted_) committed_ = std::move(uncommitted_->after_commit);
  Rollback();
}

void Settings::Rollback() {
  if (!uncommitted_) return;
  uncommitted_.reset();
  NoteChange();
}

void Settings::Restore(Saved saved) {
  if (!saved && !uncommitted_) return;
  uncommitted_ = std::move(saved);
  NoteChange();
}

void Settings::ReportChanges(pg::BackendWriter& writer) {
  if (!std::exchange(may_need_report_, false)) return;
  for (const SettingDefinition& setting : KnownSettings()) {
    if (!setting.reported) continue;
    const std::string_view value = Find(setting.name).value_or(setting.default_value);
    const auto [last, is_first] = reported_.try_emplace(std::string(setting.name));
    if (!is_first && last->second == value) continue;
    last->second = value;
    writer.ParameterStatus(setting.name, value);
  }
}

pg::Severity Settings::least_severity() const {
  const std::optional<std::string_view> level = Find("client_min_messages");
  if (level == "error") return pg::Severity::kError;
  return level == "warning" ? pg::Severity::kWarning : pg::Severity::kNotice;
}

void Settings::NoteChange() {
  may_need_report_ = true;
  ++version_;
  repeatable_read_ = Find(kTransactionIsolation) == "repeatable read" ||
                     Find(kTransactionIsolation) == "serializable";
  read_only_ = Find(kTransactionReadOnly) == "on";
  statement_timeout_ = FindDuration("statement_timeout");
  lock_timeout_ = FindDuration("lock_timeout");
  idle_in_transaction_timeout_ = FindDuration("idle_in_transaction_session_timeout");
  idle_session_timeout_ = FindDuration("idle_session_timeout");

  style_ = {.iso_intervals = Find("IntervalStyle") == "iso_8601",
            .escaped_bytea = Find("bytea_output") == "escape"};
  if (const std::optional<std::string_view> digits = Find("extra_float_digits")) {
    const int32_t count = std::min(ParseInteger("extra_float_digits", *digits), 1);
    style_.extra_float_digits = static_cast<int8_t>(count);
  }

  const std::string_view zone_name = Find(kTimeZone).value_or("UTC");
  if (zone_name == zone_name_) return;
  zone_ = zone_name == "UTC" ? nullptr : TimeZone::ForSetting(zone_name);
  zone_name_ = zone_name;
}

Settings::Uncommitted& Settings::Change() {
  if (!uncommitted_) uncommitted_ = Uncommitted{committed_, committed_};
  return *uncommitted_;
}

std::optional<std::string_view> Settings::Find(std::string_view canonical_name) const {
  const Values& values = visible();
  if (const auto found = values.find(canonical_name); found != values.end()) return found->second;
  if (const auto found = by_server_.find(canonical_name); found != by_server_.end()) {
    return found->second;
  }

  // A transaction takes the defaults as they were when it began.
  if (const std::optional<std::string_view> fallback = TransactionDefault(canonical_name)) {
    if (const auto found = committed_.find(*fallback); found != committed_.end()) {
      return found->second;
    }
  }
  return std::nullopt;
}

std::chrono::milliseconds Settings::FindDuration(std::string_view canonical_name) const {
  const std::optional<std::string_view> value = Find(canonical_name);
  return std::chrono::milliseconds(value ? ParseInteger(canonical_name, *value) : 0);
}

}  // namespace freshet
