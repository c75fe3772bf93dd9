#include "server/flink/flink_settings.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "server/connectors/duration_option.h"
#include "server/connectors/options.h"
#include "server/flink/table_options.h"
#include "server/statement/change_setting.h"
#include "server/statement/session_state.h"

namespace freshet {
namespace {

constexpr std::string_view kLocalTimeZone = "table.local-time-zone";
constexpr std::string_view kPipelineName = "pipeline.name";
constexpr std::string_view kStateTtlKey = "table.exec.state.ttl";
constexpr std::string_view kIdleTimeoutKey = "table.exec.source.idle-timeout";
constexpr std::string_view kCutOverGroupKey = "execution.cutover.group";
constexpr std::string_view kKeptKeys[] = {kCutOverGroupKey, kPipelineName, kIdleTimeoutKey,
                                          kStateTtlKey};

constexpr int64_t kLongestSettingMs = int64_t{100} * 365 * 86'400'000;

// Keys that change results, each with the value that asks for what Freshet does.
constexpr std::pair<std::string_view, std::string_view> kFixedKeys[] = {
    {"execution.runtime-mode", "streaming"},
    {"execution.type", "streaming"},
    {"table.builtin-catalog-name", "default_catalog"},
    {"table.builtin-database-name", "default_database"},
    {"table.dml-sync", "false"},
    {"table.dynamic-table-options.enabled", "true"},
    {"table.exec.emit.early-fire.enabled", "false"},
    {"table.exec.emit.late-fire.enabled", "false"},
    {"table.exec.legacy-cast-behaviour", "disabled"},
    {"table.exec.sink.type-length-enforcer", "ignore"},
    {"table.sql-dialect", "default"},
};

// Those outside "table." set up Flink's cluster or its client, but for a few that bring in code or
// state.
bool IsTuningKey(std::string_view key) {
  if (!key.starts_with("table.")) {
    return !IsListed(key, {"execution.savepoint.path", "execution.state-recovery.path",
                           "pipeline.classpaths", "pipeline.jars", "python."});
  }
  return IsListed(key, {"table.display.",
                        "table.exec.async-lookup.",
                        "table.exec.deduplicate.",
                        "table.exec.disabled-operators",
                        "table.exec.mini-batch.",
                        "table.exec.operator-fusion-codegen.",
                        "table.exec.rank.",
                        "table.exec.resource.",
                        "table.exec.simplify-operator-name-enabled",
                        "table.exec.sink.keyed-shuffle",
                        "table.exec.sink.not-null-enforcer",
                        "table.exec.sink.upsert-materialize",
                        "table.exec.sort.",
                        "table.exec.source.cdc-events-duplicate",
                        "table.exec.spill-compression.",
                        "table.exec.uid.",
                        "table.exec.window-agg.",
                        "table.generated-code.",
                        "table.optimizer.",
                        "table.plan."});
}

int64_t ReadDurationSetting(std::string_view key, std::string_view value) {
  const int64_t milliseconds = DurationOptionMillis(key, std::string(value));
  if (milliseconds > kLongestSettingMs)
    throw InvalidOptionValue(key, value).WithHint("The longest is 100 years.");
  return milliseconds;
}

int64_t DurationSetting(const Settings& settings, std::string_view key) {
  const std::string_view value = settings.TryGet(key).value_or("");
  return value.empty() ? 0 : ReadDurationSetting(key, value);
}

// Java counts an offset eastward, and PostgreSQL's setting westward.
std::string AsPostgresZone(std::string zone) {
  const size_t sign = zone.find_first_of("+-");
  if (sign == std::string::npos || !IsListed(zone.substr(0, sign), {"", "GMT", "UTC", "UT"}))
    return zone;
  const std::string offset = zone.substr(sign);
  return fmt::format("<{}>{}{}", offset, offset[0] == '+' ? '-' : '+', offset.substr(1));
}

void Store(std::string_view name, std::optional<std::string_view> value,
           const StatementContext& context) {
  ChangeSetting(context.services, context.session, context.transaction, name, value,
                /*local=*/false);
}

void SetKey(const std::string& key, const std::string& value, const StatementContext& context) {
  if (key == kLocalTimeZone) {
    if (value == "default") return Store(kTimeZone, std::nullopt, context);
    return Store(kTimeZone, AsPostgresZone(value), context);
  }
  if (key == kStateTtlKey || key == kIdleTimeoutKey) ReadDurationSetting(key, value);
  if (std::ranges::count(kKeptKeys, key) > 0) return Store(key, value, context);

  const auto* fixed =
      std::ranges::find(kFixedKeys, key, [](const auto& each) { return each.first; });
  if (fixed != std::end(kFixedKeys)) {
    if (absl::EqualsIgnoreCase(value, std::string(fixed->second))) return;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("'{}' = '{}' is not supported", key, value))
        .WithHint(fmt::format("The only choice is '{}'.", fixed->second));
  }
  if (!IsTuningKey(key)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("setting \"{}\" is not supported", key))
        .WithDetail("It is unknown, or could change results.");
  }
  context.output.Notice(fmt::format("setting \"{}\" has no effect: it only tunes Flink", key));
}

void ResetKey(std::string_view key, const StatementContext& context) {
  if (key == kLocalTimeZone) Store(kTimeZone, std::nullopt, context);
  if (std::ranges::count(kKeptKeys, key) > 0) Store(key, std::nullopt, context);
}

}  // namespace

void ChangeFlinkSetting(const ast::FlinkSet& set, const StatementContext& context) {
  if (!set.key) {
    ResetKey(kLocalTimeZone, context);
    for (const std::string_view key : kKeptKeys) ResetKey(key, context);
  } else if (set.key->text.find_first_of(".-") == std::string::npos) {
    Store(set.key->text, set.value, context);  // One of Freshet's own.
  } else if (set.value) {
    SetKey(set.key->text, *set.value, context);
  } else {
    ResetKey(set.key->text, context);
  }
}

std::vector<std::pair<std::string, std::string>> ListFlinkSettings(const Settings& settings) {
  std::vector<std::pair<std::string, std::string>> listed;
  for (const std::string_view key : kKeptKeys) {
    const std::string_view value = settings.TryGet(key).value_or("");
    if (!value.empty()) listed.emplace_back(key, value);
  }
  listed.emplace_back(kLocalTimeZone, settings.Get(kTimeZone));
  return listed;
}

std::string PipelineName(const Settings& settings) {
  return std::string(settings.TryGet(kPipelineName).value_or(""));
}

std::string CutOverGroup(const Settings& settings) {
  return std::string(settings.TryGet(kCutOverGroupKey).value_or(""));
}

void ApplyJobSettings(const Settings& settings, Timing& timing) {
  if (timing.emission == Emission::kAsItGoes) timing.emission = Emission::kTimeOperatorsOnClose;
  if (timing.state_ttl_ms == 0) timing.state_ttl_ms = DurationSetting(settings, kStateTtlKey);
}

void ApplySourceSettings(const Settings& settings, Timing& timing) {
  if (timing.watermark)
    timing.watermark->idle_timeout_ms = DurationSetting(settings, kIdleTimeoutKey);
}

}  // namespace freshet
