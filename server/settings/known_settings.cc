#include "server/settings/known_settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <utility>
#include <vector>

#include "server/settings/search_path.h"
#include "sql/parser/dialect_switch.h"
#include "sql/types/time_zone.h"

namespace freshet {
namespace {

using Context = SettingDefinition::Context;
using Definitions = std::vector<SettingDefinition>;

constexpr size_t kMaxNameBytes = 63;

constexpr std::string_view kReportedSettings[] = {"application_name",
                                                  "client_encoding",
                                                  "DateStyle",
                                                  "default_transaction_read_only",
                                                  "in_hot_standby",
                                                  "integer_datetimes",
                                                  "IntervalStyle",
                                                  "is_superuser",
                                                  "server_encoding",
                                                  "server_version",
                                                  "session_authorization",
                                                  "standard_conforming_strings",
                                                  "TimeZone"};

constexpr BoolSetting kBool;
constexpr TextSetting kText;
constexpr IntegerSetting kCount;
constexpr IntegerSetting kMillis = {.unit = "ms"};
constexpr RealSetting kCost = {0, std::numeric_limits<double>::max()};

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

std::vector<std::string> SplitList(std::string_view value) {
  return absl::StrSplit(std::string(value), absl::ByAnyChar(", "), absl::SkipEmpty());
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
  throw UnsupportedSettingValue(name, value, "UTF8 and SQL_ASCII");
}

std::string CheckDateStyle(std::string_view name, std::string_view value) {
  for (const std::string& word : SplitList(Lower(value))) {
    if (IsOneOf(word, {"iso", "mdy", "us", "noneuro", "noneuropean", "default"})) continue;
    if (IsOneOf(word, {"sql", "postgres", "german", "dmy", "ymd", "euro", "european"})) {
      throw UnsupportedSettingValue(name, value, "only \"ISO, MDY\"");
    }
    throw InvalidSettingValue(name, value);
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
    if (!(std::abs(hours) < kMaxHours)) throw InvalidSettingValue(name, value);
    return SpellOffset(hours);
  }
  if (TimeZone::ForSetting(value) == nullptr) throw InvalidSettingValue(name, value);
  return absl::AsciiStrToUpper(std::string(value));
}

std::string CheckSearchPath(std::string_view /*name*/, std::string_view value) {
  ParseSearchPath(value);
  return std::string(value);
}

std::string CheckDialect(std::string_view name, std::string_view value) {
  const std::optional<SqlDialect> dialect = FindDialect(value);
  if (!dialect) throw UnsupportedSettingValue(name, value, "\"postgres\", \"flink\" and \"ksql\"");
  return std::string(DialectName(*dialect));
}

// Messages are in English.
std::string CheckMessageLocale(std::string_view name, std::string_view value) {
  if (!IsOneOf(value.substr(0, value.find_first_of("_.")), {"", "C", "POSIX", "en"}))
    throw UnsupportedSettingValue(name, value, "the C locale and English ones");
  return std::string(value);
}

Definitions StatementSettings() {
  const EnumSetting isolation = {
      {"serializable", "repeatable read", "read committed", "read uncommitted"}};
  return {
      {"bytea_output", "hex", EnumSetting{{"escape", "hex"}}, "How bytea is written."},
      {"check_function_bodies", "on", kBool, "No effect: there is no CREATE FUNCTION."},
      {"client_min_messages", "notice",
       EnumSetting{
           {"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}},
       "The least level of message sent."},
      {"cluster", "", kText, "No effect: one server runs everything."},
      {"default_table_access_method", "heap", kText, "How new tables are stored.", {"heap"}},
      {"default_tablespace", "", kText, "Where new tables are stored.", {"", "pg_default"}},
      {"default_transaction_deferrable", "off", kBool, "No effect: readers never fail."},
      {"default_transaction_isolation", "read committed", isolation,
       "The isolation level of each new transaction."},
      {"default_transaction_read_only", "off", kBool, "Whether each new transaction is read-only."},
      {"idle_in_transaction_session_timeout", "0", kMillis,
       "How long a session may stay idle in a transaction; 0 is no limit."},
      {"idle_session_timeout", "0", kMillis,
       "How long a session may stay idle outside a transaction; 0 is no limit."},
      {"lock_timeout", "0", kMillis, "How long a lock is waited for; 0 is no limit."},
      {"role", "none", kText, "The role whose privileges are used."},
      {"row_security", "on", kBool, "No effect: there are no row security policies."},
      {.name = "search_path",
       .default_value = "\"$user\", public",
       .type = TextSetting{CheckSearchPath},
       .description = "Where unqualified names are found.",
       .is_list = true},
      {"session_authorization", "freshet", kText, "The session's user."},
      {"session_replication_role",
       "origin",
       EnumSetting{{"origin", "replica", "local"}},
       "Whether foreign keys are enforced.",
       {"origin", "local"}},
      {"sql_dialect", "postgres", TextSetting{CheckDialect},
       "The dialect in which statements are read."},
      {"statement_timeout", "0", kMillis, "How long a statement may run; 0 is no limit."},
      {"synchronous_commit", "on",
       EnumSetting{{"local", "remote_write", "remote_apply", "on", "off"}},
       "No effect: a commit always waits until it is durable."},
      {"transaction_deferrable", "off", kBool, "No effect: readers never fail."},
      {"transaction_isolation", "read committed", isolation,
       "The isolation level of this transaction."},
      {"transaction_read_only", "off", kBool, "Whether this transaction is read-only."},
      {"xmlbinary", "base64", EnumSetting{{"base64", "hex"}}, "No effect: there is no xml type."},
      {"xmloption", "content", EnumSetting{{"content", "document"}},
       "No effect: there is no xml type."},
  };
}

Definitions FormatSettings() {
  const std::vector<std::string_view> c_locale = {"C", "POSIX", "C.UTF-8", "C.utf8"};
  return {
      {"client_encoding", "UTF8", TextSetting{CheckEncoding}, "The client's character set."},
      {.name = "DateStyle",
       .default_value = "ISO, MDY",
       .type = TextSetting{CheckDateStyle},
       .description = "How dates are written.",
       .is_list = true},
      {"extra_float_digits", "1", IntegerSetting{-15, 3},
       "Digits added to a float's precision; above 0, floats are written exactly."},
      {"IntervalStyle",
       "postgres",
       EnumSetting{{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}},
       "How intervals are written.",
       {"postgres", "iso_8601"}},
      {"lc_messages", "C", TextSetting{CheckMessageLocale}, "The language of messages."},
      {"lc_monetary", "C", kText, "The locale of amounts of money in to_char.", c_locale},
      {"lc_numeric", "C", kText, "The locale of numbers in to_char.", c_locale},
      {"lc_time", "C", kText, "The locale of dates in to_char.", c_locale},
      {"TimeZone", "UTC", TextSetting{CheckTimeZone}, "The zone in which times are written."},
  };
}

Definitions CompatibilitySettings() {
  return {
      {"array_nulls", "on", kBool, "Whether NULL in an array's text is a null.", {"on"}},
      {"backslash_quote",
       "safe_encoding",
       EnumSetting{{"safe_encoding", "on", "off"}},
       "Whether E'...' may hold a quote after a backslash.",
       {"safe_encoding", "on"}},
      {"default_with_oids", "off", kBool, "Whether new tables have a column of OIDs.", {"off"}},
      {"escape_string_warning", "on", kBool, "No effect: strings conform to the standard."},
      {"quote_all_identifiers", "off", kBool, "Whether printed SQL quotes every name.", {"off"}},
      {"standard_conforming_strings",
       "on",
       kBool,
       "Whether a backslash in '...' is an ordinary character.",
       {"on"}},
      {"synchronize_seqscans", "on", kBool, "No effect: a scan always starts at the beginning."},
      {"transform_null_equals", "off", kBool, "Whether = NULL means IS NULL.", {"off"}},
  };
}

Definitions ConnectionSettings() {
  return {
      {"application_name", "", TextSetting{CheckApplicationName}, "The client's name for itself."},
      {"password_encryption",
       "scram-sha-256",
       EnumSetting{{"md5", "scram-sha-256"}},
       "How new passwords are stored.",
       {"scram-sha-256"}},
      {"ssl_renegotiation_limit", "0", IntegerSetting{0, 0}, "TLS is never renegotiated."},
  };
}

// Advice to PostgreSQL's planner and executor, which cannot change an answer.
Definitions TuningSettings() {
  constexpr IntegerSetting kWorkers = {0, 1024};
  constexpr IntegerSetting kPositive = {.least = 1};
  Definitions settings = {
      {"constraint_exclusion", "partition", EnumSetting{{"partition", "on", "off"}}},
      {"cpu_index_tuple_cost", "0.005", kCost},
      {"cpu_operator_cost", "0.0025", kCost},
      {"cpu_tuple_cost", "0.01", kCost},
      {"cursor_tuple_fraction", "0.1", RealSetting{0, 1}},
      {"deadlock_timeout", "1s", IntegerSetting{.least = 1, .unit = "ms"}},
      {"default_statistics_target", "100", IntegerSetting{1, 10'000}},
      {"effective_cache_size", "4GB", IntegerSetting{.least = 1, .unit = "8kB"}},
      {"effective_io_concurrency", "1", IntegerSetting{0, 1000}},
      {"enable_partitionwise_aggregate", "off", kBool},
      {"enable_partitionwise_join", "off", kBool},
      {"from_collapse_limit", "8", kPositive},
      {"geqo_threshold", "12", IntegerSetting{.least = 2}},
      {"hash_mem_multiplier", "2", RealSetting{1, 1000}},
      {"jit", "off", kBool},
      {"jit_above_cost", "100000", RealSetting{-1, kCost.most}},
      {"join_collapse_limit", "8", kPositive},
      {"maintenance_work_mem", "64MB", IntegerSetting{.least = 1024, .unit = "kB"}},
      {"max_parallel_maintenance_workers", "2", kWorkers},
      {"max_parallel_workers", "8", kWorkers},
      {"max_parallel_workers_per_gather", "2", kWorkers},
      {"parallel_setup_cost", "1000", kCost},
      {"parallel_tuple_cost", "0.1", kCost},
      {"plan_cache_mode", "auto", EnumSetting{{"auto", "force_generic_plan", "force_custom_plan"}}},
      {"random_page_cost", "4", kCost},
      {"seq_page_cost", "1", kCost},
      {"temp_buffers", "8MB", IntegerSetting{100, INT32_MAX / 2, "8kB"}},
      {"work_mem", "4MB", IntegerSetting{.least = 64, .unit = "kB"}},
  };
  for (const std::string_view name :
       {"enable_async_append", "enable_bitmapscan", "enable_gathermerge", "enable_hashagg",
        "enable_hashjoin", "enable_incremental_sort", "enable_indexonlyscan", "enable_indexscan",
        "enable_material", "enable_memoize", "enable_mergejoin", "enable_nestloop",
        "enable_parallel_append", "enable_parallel_hash", "enable_partition_pruning",
        "enable_seqscan", "enable_sort", "enable_tidscan", "geqo"}) {
    settings.push_back({name, "on", kBool});
  }
  for (SettingDefinition& setting : settings)
    setting.description = "No effect: it tunes PostgreSQL, and cannot change an answer.";
  return settings;
}

// Log-in gives those that vary their values.
Definitions ServerSettings() {
  return {
      {"authentication_timeout", "1min", IntegerSetting{1, 600, "s"}, "How long log-in may take."},
      {"fsync", "on", kBool, "Whether commits are forced to disk."},
      {"max_connections", "0", kCount, "The most sessions at a time."},
      {"max_prepared_transactions", "0", kCount, "There is no two-phase commit."},
      {"port", "0", IntegerSetting{0, 65'535}, "The port on which the server listens."},
      {"ssl", "off", kBool, "Whether the server offers TLS."},
      {"superuser_reserved_connections", "3", kCount, "Sessions that are kept for superusers."},
      {"track_activity_query_size", "1kB", IntegerSetting{.unit = "B"},
       "How much of a statement pg_stat_activity shows."},
  };
}

Definitions PresetSettings() {
  return {
      {"block_size", "8192", kCount, "The size of the pages in which sizes are counted."},
      {"in_hot_standby", "off", kBool, "Whether this server is a standby."},
      {"integer_datetimes", "on", kBool, "Whether times are held as integers."},
      {"is_superuser", "on", kBool, "Whether the current role is a superuser."},
      {"lc_collate", "C", kText, "The order in which text sorts."},
      {"lc_ctype", "C", kText, "How characters are classified."},
      {"max_function_args", "100", kCount, "The most arguments of a function."},
      {"max_identifier_length", "63", kCount, "The most bytes in a name."},
      {"max_index_keys", "32", kCount, "The most columns in an index."},
      {"server_encoding", "UTF8", kText, "The character set of stored text."},
      {"server_version", "15.0", kText, "The PostgreSQL version that is spoken."},
      {"server_version_num", "150000", kCount, "That version as an integer."},
      {"ssl_library", "OpenSSL", kText, "The library that provides TLS."},
  };
}

bool IsBefore(std::string_view left, std::string_view right) {
  return std::ranges::lexicographical_compare(left, right, {}, absl::ascii_tolower,
                                              absl::ascii_tolower);
}

Definitions DefineSettings() {
  Definitions all;
  const auto add = [&](std::string_view category, Context context, Definitions settings) {
    for (SettingDefinition& setting : settings) {
      setting.category = category;
      setting.context = context;
      setting.reported = std::ranges::count(kReportedSettings, setting.name) > 0;
      all.push_back(std::move(setting));
    }
  };
  add("Client Connection Defaults / Statement Behavior", Context::kUser, StatementSettings());
  add("Client Connection Defaults / Locale and Formatting", Context::kUser, FormatSettings());
  add("Version and Platform Compatibility", Context::kUser, CompatibilitySettings());
  add("Connections and Authentication", Context::kUser, ConnectionSettings());
  add("Query Tuning", Context::kUser, TuningSettings());
  add("Preset Options", Context::kPostmaster, ServerSettings());
  add("Preset Options", Context::kInternal, PresetSettings());
  std::ranges::sort(all, IsBefore, &SettingDefinition::name);
  return all;
}

}  // namespace

std::span<const SettingDefinition> KnownSettings() {
  static const Definitions settings = DefineSettings();
  return settings;
}

const SettingDefinition* FindSetting(std::string_view name) {
  const std::span<const SettingDefinition> settings = KnownSettings();
  const auto found = std::ranges::lower_bound(settings, name, IsBefore, &SettingDefinition::name);
  return found == settings.end() || IsBefore(name, found->name) ? nullptr : &*found;
}

}  // namespace freshet
