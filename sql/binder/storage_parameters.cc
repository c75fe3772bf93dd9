#include "sql/binder/storage_parameters.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "sql/parser/spelling.h"
#include "sql/types/datetime.h"
#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

constexpr std::string_view kToastPrefix = "toast.";
constexpr std::string_view kRetainHistory = "retain_history";
constexpr std::string_view kRetention = "retention";
constexpr std::string_view kRetentionSeconds = "retention_seconds";  // RisingWave's spelling.
constexpr std::string_view kStateTtl = "state_ttl";
constexpr int32_t kMaxRetainedYears = 100;

enum class Domain : uint8_t { kBoolean, kBooleanOrAuto, kInteger, kReal };

struct KnownParameter {
  std::string_view name;
  Domain domain;
  double least = 0;
  double greatest = 0;
};

constexpr KnownParameter kTableParameters[] = {
    {"autovacuum_analyze_scale_factor", Domain::kReal, 0, 100},
    {"autovacuum_analyze_threshold", Domain::kInteger, 0, INT_MAX},
    {"autovacuum_enabled", Domain::kBoolean},
    {"autovacuum_freeze_max_age", Domain::kInteger, 100'000, 2e9},
    {"autovacuum_freeze_min_age", Domain::kInteger, 0, 1e9},
    {"autovacuum_freeze_table_age", Domain::kInteger, 0, 2e9},
    {"autovacuum_multixact_freeze_max_age", Domain::kInteger, 10'000, 2e9},
    {"autovacuum_multixact_freeze_min_age", Domain::kInteger, 0, 1e9},
    {"autovacuum_multixact_freeze_table_age", Domain::kInteger, 0, 2e9},
    {"autovacuum_vacuum_cost_delay", Domain::kReal, 0, 100},
    {"autovacuum_vacuum_cost_limit", Domain::kInteger, 1, 10'000},
    {"autovacuum_vacuum_insert_scale_factor", Domain::kReal, 0, 100},
    {"autovacuum_vacuum_insert_threshold", Domain::kInteger, -1, INT_MAX},
    {"autovacuum_vacuum_scale_factor", Domain::kReal, 0, 100},
    {"autovacuum_vacuum_threshold", Domain::kInteger, 0, INT_MAX},
    {"fillfactor", Domain::kInteger, 10, 100},
    {"log_autovacuum_min_duration", Domain::kInteger, -1, INT_MAX},
    {"parallel_workers", Domain::kInteger, 0, 1024},
    {"toast_tuple_target", Domain::kInteger, 128, 8160},
    {"user_catalog_table", Domain::kBoolean},
    {"vacuum_index_cleanup", Domain::kBooleanOrAuto},
    {"vacuum_truncate", Domain::kBoolean},
};

constexpr KnownParameter kIndexParameters[] = {
    {"deduplicate_items", Domain::kBoolean},
    {"fillfactor", Domain::kInteger, 10, 100},
};

SqlError Invalid(std::string message) {
  return {SqlState::kInvalidParameterValue, std::move(message)};
}

SqlError InvalidValue(std::string_view kind, std::string_view name, std::string_view value) {
  return Invalid(fmt::format("invalid value for {} option \"{}\": {}", kind, name, value));
}

bool ReadBoolean(std::string_view name, std::string_view value) {
  try {
    return ParseBool(value);
  } catch (const SqlError&) {
    throw InvalidValue("boolean", name, value);
  }
}

void CheckValue(const KnownParameter& known, const std::string& value) {
  if (known.domain == Domain::kBooleanOrAuto && FoldToLower(value) == "auto") return;
  if (known.domain == Domain::kBoolean || known.domain == Domain::kBooleanOrAuto) {
    ReadBoolean(known.name, value);
    return;
  }
  const bool is_integer = known.domain == Domain::kInteger;
  double number = 0;
  if (!absl::SimpleAtod(value, &number) || std::isnan(number))
    throw InvalidValue(is_integer ? "integer" : "floating point", known.name, value);
  if (is_integer) number = std::rint(number);
  if (number >= known.least && number <= known.greatest) return;
  throw Invalid(fmt::format("value {} out of bounds for option \"{}\"", value, known.name))
      .WithDetail(fmt::format(R"(Valid values are between "{0:.{2}f}" and "{1:.{2}f}".)",
                              known.least, known.greatest, is_integer ? 0 : 6));
}

void CheckParameter(std::string_view name, const std::string& value, RelationKind kind) {
  std::span<const KnownParameter> known = kIndexParameters;
  if (kind != RelationKind::kIndex) {
    known = kTableParameters;
    if (name.starts_with(kToastPrefix)) name.remove_prefix(kToastPrefix.size());
  }
  if (const size_t dot = name.find('.'); dot != std::string_view::npos)
    throw Invalid(fmt::format("unrecognized parameter namespace \"{}\"", name.substr(0, dot)));
  const auto found = std::ranges::find(known, name, &KnownParameter::name);
  if (found == known.end()) throw Invalid(fmt::format("unrecognized parameter \"{}\"", name));
  CheckValue(*found, value);
}

int64_t ReadMilliseconds(std::string_view name, const std::string& value) {
  Interval interval{};
  try {
    interval = ParseText(value, TypeId::kInterval).Get<Interval>();
  } catch (const SqlError&) {
    throw InvalidValue("interval", name, value);
  }
  const auto micros = IntervalSpan(interval);
  if (micros < 0 || micros > IntervalSpan({.months = kMaxRetainedYears * 12})) {
    throw Invalid(fmt::format("value {} out of bounds for option \"{}\"", value, name))
        .WithDetail(fmt::format("Valid values are between 0 and {} years.", kMaxRetainedYears));
  }
  return static_cast<int64_t>((micros + 999) / 1000);
}

// The field that a parameter of Freshet's own sets, or null.
int64_t* DurationOf(Relation& relation, std::string_view name) {
  const RelationKind kind = relation.kind;
  if (name == kStateTtl) {
    const bool is_job = kind == RelationKind::kMaterializedView || kind == RelationKind::kSink;
    return is_job ? &relation.timing.state_ttl_ms : nullptr;
  }
  if (kind != RelationKind::kTable && kind != RelationKind::kMaterializedView) return nullptr;
  if (name == kRetention || name == kRetentionSeconds) return &relation.timing.retention_ms;
  return name == kRetainHistory ? &relation.retain_history_ms : nullptr;
}

void Reset(Relation& relation, const std::string& name) {
  if (int64_t* duration = DurationOf(relation, name)) *duration = 0;
  const std::string start = name + '=';
  std::erase_if(relation.storage_parameters,
                [&](const std::string& entry) { return entry.starts_with(start); });
}

}  // namespace

void SetStorageParameters(Relation& relation, std::span<const ast::Option> options) {
  std::set<std::string_view> seen;
  for (const auto& [written, value] : options) {
    const std::string& name = written.text;
    if (!seen.insert(name).second)
      throw Invalid(fmt::format("parameter \"{}\" specified more than once", name));
    if (name == "in cluster") continue;  // The session says that it has no effect.
    if (name == "oids" && relation.kind == RelationKind::kTable) {
      if (!ReadBoolean(name, value)) continue;
      throw SqlError(SqlState::kFeatureNotSupported, "tables declared WITH OIDS are not supported");
    }
    int64_t* duration = DurationOf(relation, name);
    if (duration == nullptr) CheckParameter(name, value, relation.kind);
    if (name.starts_with(kToastPrefix)) continue;  // PostgreSQL shows it on another relation.
    Reset(relation, name);
    if (duration != nullptr) *duration = ReadMilliseconds(name, value);
    relation.storage_parameters.push_back(fmt::format("{}={}", name, value));
  }
}

std::vector<ast::ConnectorOption> TakeRetention(Relation& relation,
                                                std::vector<ast::ConnectorOption> options) {
  const auto is_retention = [&](const auto& option) {
    const std::string& name = option.name.text;
    if (relation.kind == RelationKind::kSink) return name == kStateTtl;
    return name == kRetainHistory || name == kRetention || name == kRetentionSeconds;
  };
  std::vector<ast::Option> taken;
  for (const ast::ConnectorOption& option : options) {
    if (!is_retention(option)) continue;
    if (relation.kind == RelationKind::kSource) {
      throw Invalid("a source stores no rows, so it cannot retain them or their history")
          .WithHint("Use CREATE TABLE with the same connector.")
          .At(option.name.position);
    }
    taken.push_back({option.name, option.value});
  }
  SetStorageParameters(relation, taken);
  std::erase_if(options, is_retention);
  return options;
}

void AlterStorage(Relation& relation, const ast::AlterStorage& change) {
  if (change.unlogged && (relation.kind != RelationKind::kTable || relation.temporary)) {
    throw SqlError(
        relation.temporary ? SqlState::kInvalidTableDefinition : SqlState::kWrongObjectType,
        fmt::format("cannot change logged status of {} \"{}\"{}", KindName(relation.kind),
                    relation.name, relation.temporary ? " because it is temporary" : ""));
  }
  relation.unlogged = change.unlogged.value_or(relation.unlogged);
  const int64_t state_ttl_ms = relation.timing.state_ttl_ms;
  SetStorageParameters(relation, change.set);
  for (const ast::Option& option : change.reset) Reset(relation, option.name.text);
  if (relation.timing.state_ttl_ms != state_ttl_ms) {
    throw SqlError(SqlState::kFeatureNotSupported, "state_ttl cannot be altered")
        .WithHint("Create the view again.");
  }
}

}  // namespace freshet
