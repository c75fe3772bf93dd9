#include "server/session/known_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <vector>

#include "server/session/search_path.h"
#include "server/session/session_directory.h"
#include "sql/types/sql_error.h"
#include "sql/types/time_zone.h"

namespace freshet {
namespace {

constexpr size_t kMaxNameBytes = 63;

struct TimeUnit {
  std::string_view name;
  int64_t millis;
};
constexpr std::array<TimeUnit, 5> kTimeUnits = {
    {{"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}}};

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

std::vector<std::string> SplitList(std::string_view value) {
  return absl::StrSplit(std::string(value), absl::ByAnyChar(", "), absl::SkipEmpty());
}

SqlError Invalid(std::string_view name, std::string_view value) {
  return {SqlState::kInvalidParameterValue,
          fmt::format(R"(invalid value for parameter "{}": "{}")", name, value)};
}

SqlError Unsupported(std::string_view name, std::string_view value, std::string_view supported) {
  return SqlError(SqlState::kFeatureNotSupported,
                  fmt::format(R"(value "{}" for parameter "{}" is not supported)", value, name))
      .WithHint(fmt::format("Freshet supports {}.", supported));
}

std::string CheckAny(std::string_view /*name*/, std::string_view value) {
  return std::string(value);
}

std::string CheckBool(std::string_view name, std::string_view value) {
  const std::string word = Lower(value);
  if (IsOneOf(word, {"on", "true", "t", "yes", "y", "1"})) return "on";
  if (IsOneOf(word, {"off", "false", "f", "no", "n", "0"})) return "off";
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("parameter \"{}\" requires a Boolean value", name));
}

std::string CheckOn(std::string_view name, std::string_view value) {
  if (CheckBool(name, value) != "on") throw Unsupported(name, value, "only \"on\"");
  return "on";
}

std::string CheckOff(std::string_view name, std::string_view value) {
  if (CheckBool(name, value) != "off") throw Unsupported(name, value, "only \"off\"");
  return "off";
}

std::string CheckPostgres(std::string_view name, std::string_view value) {
  if (Lower(value) != "postgres") throw Unsupported(name, value, "only \"postgres\"");
  return "postgres";
}

std::string CheckApplicationName(std::string_view /*name*/, std::string_view value) {
  std::string printable(value.substr(0, kMaxNameBytes));
  std::ranges::replace_if(
      printable, [](char byte) { return !absl::ascii_isprint(byte); }, '?');
  return printable;
}

std::string CheckEncoding(std::string_view name, std::string_view value) {
  std::string letters = Lower(value);
  std::erase_if(letters, [](char byte) { return !absl::ascii_isalnum(byte); });
  if (IsOneOf(letters, {"utf8", "unicode"})) return "UTF8";
  // This one asks for no conversion at all, and is what psql sends in the C locale.
  if (letters == "sqlascii") return "SQL_ASCII";
  throw Unsupported(name, value, "UTF8 and SQL_ASCII");
}

std::string CheckMessageLevel(std::string_view name, std::string_view value) {
  std::string level = Lower(value);
  if (level == "debug") return "debug2";
  if (!IsOneOf(level, {"debug5", "debug4", "debug3", "debug2", "debug1", "log", "info", "notice",
                       "warning", "error"})) {
    throw Invalid(name, value).WithHint("Available values: debug1, log, notice, warning, error.");
  }
  return level;
}

std::string CheckDateStyle(std::string_view name, std::string_view value) {
  for (const std::string& word : SplitList(Lower(value))) {
    if (IsOneOf(word, {"iso", "mdy", "us", "noneuro", "noneuropean", "default"})) continue;
    if (IsOneOf(word, {"sql", "postgres", "german", "dmy", "ymd", "euro", "european"})) {
      throw Unsupported(name, value, "only \"ISO, MDY\"");
    }
    throw Invalid(name, value);
  }
  return "ISO, MDY";
}

// A number counts hours east. It is shown in the style of POSIX, which counts west: <+02>-02.
std::string SpellOffset(double hours) {
  const auto seconds = static_cast<int64_t>(std::abs(hours) * 3600);
  std::string size = fmt::format("{:02}", seconds / 3600);
  if (seconds % 3600 != 0) size += fmt::format(":{:02}", seconds / 60 % 60);
  if (seconds % 60 != 0) size += fmt::format(":{:02}", seconds % 60);
  return hours < 0 ? fmt::format("<-{0}>+{0}", size) : fmt::format("<+{0}>-{0}", size);
}

std::string CheckTimeZone(std::string_view name, std::string_view value) {
  constexpr double kMaxHours = 168;
  if (std::optional<std::string> spelling = FindZoneName(value)) return std::move(*spelling);
  if (double hours = 0; absl::SimpleAtod(std::string(value), &hours)) {
    if (!(std::abs(hours) < kMaxHours)) throw Invalid(name, value);
    return SpellOffset(hours);
  }
  if (TimeZone::ForSetting(value) == nullptr) throw Invalid(name, value);
  return absl::AsciiStrToUpper(std::string(value));
}

std::string CheckIsolation(std::string_view name, std::string_view value) {
  std::string level = Lower(value);
  if (!IsOneOf(level, {"read uncommitted", "read committed", "repeatable read", "serializable"})) {
    throw Invalid(name, value);
  }
  return level;
}

std::string CheckFloatDigits(std::string_view name, std::string_view value) {
  int digits = 0;
  if (!absl::SimpleAtoi(std::string(value), &digits) || digits < -15 || digits > 3) {
    throw Invalid(name, value);
  }
  if (digits < 1) throw Unsupported(name, value, "1 to 3, which all print the shortest exact form");
  return std::to_string(digits);
}

// Any path will do in which unqualified names mean the schema public.
std::string CheckSearchPath(std::string_view /*name*/, std::string_view value) {
  ParseSearchPath(value);
  return std::string(value);
}

std::string CheckDuration(std::string_view name, std::string_view value) {
  const int64_t millis = ParseDurationSetting(name, value).count();
  if (millis == 0) return "0";
  const TimeUnit& unit = *std::ranges::find_if(
      kTimeUnits, [&](const TimeUnit& candidate) { return millis % candidate.millis == 0; });
  return fmt::format("{}{}", millis / unit.millis, unit.name);
}

std::string CheckNoTimeout(std::string_view name, std::string_view value) {
  if (CheckDuration(name, value) != "0") throw Unsupported(name, value, "only 0 here");
  return "0";
}

std::vector<SettingDefinition> DefineSettings() {
  constexpr bool kReported = true;
  constexpr bool kList = true;
  return {
      {"application_name", "", CheckApplicationName, "The client's name for itself.", kReported},
      {"client_encoding", "UTF8", CheckEncoding, "The client's character set.", kReported},
      {"client_min_messages", "notice", CheckMessageLevel, "The least level of message sent."},
      {"DateStyle", "ISO, MDY", CheckDateStyle, "How dates are written.", kReported, kList},
      {"default_transaction_deferrable", "off", CheckBool, "No effect: readers never fail."},
      {"default_transaction_isolation", "read committed", CheckIsolation,
       "The isolation level of each new transaction."},
      {"default_transaction_read_only", "off", CheckBool,
       "Whether each new transaction is read-only.", kReported},
      {"extra_float_digits", "1", CheckFloatDigits, "How many digits floats are printed with."},
      {"idle_in_transaction_session_timeout", "0", CheckNoTimeout,
       "How long a transaction may stay idle; 0 is no limit."},
      {"in_hot_standby", "off", nullptr, "Whether this server is a standby.", kReported},
      {"integer_datetimes", "on", nullptr, "Whether times are held as integers.", kReported},
      {"IntervalStyle", "postgres", CheckPostgres, "How intervals are written.", kReported},
      {"is_superuser", "on", nullptr, "Whether the user is a superuser.", kReported},
      {"jit", "off", CheckOff, "Whether queries are compiled to machine code."},
      {"lc_collate", "C", nullptr, "The order in which text sorts."},
      {"lc_ctype", "C", nullptr, "How characters are classified."},
      {"lock_timeout", "0", CheckDuration, "How long a lock is waited for; 0 is no limit."},
      {"max_connections", std::to_string(kMaxSessions), nullptr, "The most sessions at a time."},
      {"max_identifier_length", std::to_string(kMaxNameBytes), nullptr,
       "The most bytes in a name."},
      {"role", "none", CheckAny, "The role whose privileges are used."},
      {"search_path", "\"$user\", public", CheckSearchPath, "Where unqualified names are found.",
       !kReported, kList},
      {"server_encoding", "UTF8", nullptr, "The character set of stored text.", kReported},
      {"server_version", "15.0", nullptr, "The PostgreSQL version that is spoken.", kReported},
      {"server_version_num", "150000", nullptr, "That version as an integer."},
      {"session_authorization", "freshet", CheckAny, "The session's user.", kReported},
      {"sql_dialect", "postgres", CheckPostgres, "The dialect in which statements are read."},
      {"standard_conforming_strings", "on", CheckOn,
       "Whether a backslash in '...' is an ordinary character.", kReported},
      {"statement_timeout", "0", CheckDuration, "How long a statement may run; 0 is no limit."},
      {"synchronous_commit", "on", CheckOn, "Whether a commit waits until it is durable."},
      {"TimeZone", "UTC", CheckTimeZone, "The zone in which times are written.", kReported},
      {"transaction_deferrable", "off", CheckBool, "No effect: readers never fail."},
      {"transaction_isolation", "read committed", CheckIsolation,
       "The isolation level of this transaction."},
      {"transaction_read_only", "off", CheckBool, "Whether this transaction is read-only."},
  };
}

}  // namespace

std::span<const SettingDefinition> KnownSettings() {
  static const std::vector<SettingDefinition> settings = DefineSettings();
  return settings;
}

const SettingDefinition* FindSetting(std::string_view name) {
  for (const SettingDefinition& setting : KnownSettings()) {
    if (std::ranges::equal(setting.name, name, {}, absl::ascii_tolower, absl::ascii_tolower)) {
      return &setting;
    }
  }
  return nullptr;
}

std::chrono::milliseconds ParseDurationSetting(std::string_view name, std::string_view value) {
  double amount = 0;
  const char* const end = value.data() + value.size();
  const auto [unit_start, error] = std::from_chars(value.data(), end, amount);
  std::string unit_name(unit_start, end);
  absl::StripAsciiWhitespace(&unit_name);
  const auto* const unit =
      std::ranges::find(kTimeUnits, unit_name.empty() ? "ms" : unit_name, &TimeUnit::name);
  if (error != std::errc() || unit == kTimeUnits.end()) {
    throw Invalid(name, value).WithHint("Give a number with the unit ms, s, min, h or d.");
  }
  const double millis = std::round(amount * static_cast<double>(unit->millis));
  const bool in_range = millis >= 0 && millis <= std::numeric_limits<int32_t>::max();
  if (!in_range) throw Invalid(name, value).WithHint("It must be from 0 to 2147483647 ms.");
  return std::chrono::milliseconds(static_cast<int64_t>(millis));
}

}  // namespace freshet
