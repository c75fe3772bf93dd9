#include "server/ksql/session_properties.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>

#include "server/flink/table_options.h"
#include "server/settings/setting_definition.h"

namespace freshet {
namespace {

constexpr std::string_view kStreamsPrefix = "ksql.streams.";
constexpr std::string_view kOffsetReset = "ksql.streams.auto.offset.reset";

struct PropertyValue {
  SqlError Invalid(std::string hint) const {
    return InvalidSettingValue(name, text).WithHint(std::move(hint));
  }

  bool Either(std::string_view yes, std::string_view no) const {
    const std::string word = absl::AsciiStrToLower(text);
    if (word != yes && word != no) throw Invalid(fmt::format("Give '{}' or '{}'.", yes, no));
    return word == yes;
  }

  int32_t Limit() const {
    int32_t limit = 0;
    if (!absl::SimpleAtoi(text, &limit) || limit < 1) throw Invalid("Give a positive integer.");
    return limit;
  }

  TopicEncoding Encoding() const {
    for (int number = 0; number <= static_cast<int>(TopicEncoding::kJsonSchema); ++number) {
      const auto encoding = static_cast<TopicEncoding>(number);
      if (TopicEncodingName(encoding) == absl::AsciiStrToUpper(text)) return encoding;
    }
    throw Invalid("Give a format, such as 'JSON'.");
  }

  std::string_view name;
  std::string text;
};

struct KeptProperty {
  std::string_view name;
  std::string_view default_value;
  void (*read)(const PropertyValue& value, KsqlProperties& into);
};

constexpr KeptProperty kKeptProperties[] = {
    {"ksql.functions.collect_list.limit", "1000",
     [](const PropertyValue& value, KsqlProperties& into) {
       into.collect_list_limit = value.Limit();
     }},
    {"ksql.functions.collect_set.limit", "1000",
     [](const PropertyValue& value, KsqlProperties& into) {
       into.collect_set_limit = value.Limit();
     }},
    {"ksql.output.topic.name.prefix", "",
     [](const PropertyValue& value, KsqlProperties& into) { into.topic_prefix = value.text; }},
    {"ksql.persistence.default.format.key", "KAFKA",
     [](const PropertyValue& value, KsqlProperties& into) {
       into.key_encoding = value.Encoding();
     }},
    {"ksql.persistence.default.format.value", "",
     [](const PropertyValue& value, KsqlProperties& into) {
       into.value_encoding = value.Encoding();
     }},
    {"ksql.persistence.wrap.single.values", "",
     [](const PropertyValue& value, KsqlProperties& into) {
       into.wraps_single_values = value.Either("true", "false");
     }},
    {kOffsetReset, "",
     [](const PropertyValue& value, KsqlProperties& into) {
       into.starts_at_end = value.Either("latest", "earliest");
     }},
};

// These change results, and each has the value that asks for what Freshet does.
constexpr std::pair<std::string_view, std::string_view> kFixedProperties[] = {
    {"ksql.create.or.replace.enabled", "true"},
    {"ksql.fail.on.deserialization.error", "false"},
    {"ksql.headers.columns.enabled", "true"},
    {"ksql.insert.into.values.enabled", "true"},
    {"ksql.lambdas.enabled", "true"},
    {"ksql.query.push.v2.continuation.tokens.enabled", "false"},
    {"ksql.streams.isolation.level", "read_committed"},
    {"ksql.variable.substitution.enable", "true"},
};

// One of Kafka's may be given with or without ksqlDB's prefix, and for one kind of client.
std::string CanonicalProperty(std::string_view name) {
  if (name.starts_with("ksql.") && !name.starts_with(kStreamsPrefix)) return std::string(name);
  for (const std::string_view prefix : {kStreamsPrefix, {"consumer."}, {"producer."}}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return fmt::format("{}{}", kStreamsPrefix, name);
}

bool IsTuningProperty(std::string_view canonical) {
  if (!canonical.starts_with(kStreamsPrefix)) {
    return IsListed(canonical, {"ksql.query.pull.", "ksql.query.push.v2.", "ksql.query.retry.",
                                "ksql.query.stream.pull.enabled", "ksql.pull.queries.enable",
                                "ksql.runtime.feature.shared.enabled", "ksql.suppress."});
  }
  // clang-format off
  return IsListed(canonical.substr(kStreamsPrefix.size()), {
      "acks", "batch.size", "buffer.memory", "buffered.records.per.partition", "cache.",
      "commit.interval.ms", "compression.type", "delivery.timeout.ms", "enable.idempotence", "fetch.",
      "heartbeat.interval.ms", "linger.ms", "max.", "metrics.", "num.", "poll.ms",
      "processing.guarantee", "receive.buffer.bytes", "replication.factor", "request.timeout.ms",
      "retries", "retry.", "rocksdb.", "send.buffer.bytes", "session.timeout.ms", "statestore.",
      "task.timeout.ms", "topology.optimization", "transaction.timeout.ms"});
  // clang-format on
}

// Null for one that is accepted and not kept.
const KeptProperty* CheckedProperty(std::string_view name,
                                    const std::optional<std::string>& value) {
  const std::string canonical = CanonicalProperty(name);
  const auto* kept = std::ranges::find(kKeptProperties, canonical, &KeptProperty::name);
  if (kept != std::end(kKeptProperties)) {
    KsqlProperties trial;
    if (value) kept->read({name, *value}, trial);
    return kept;
  }
  for (const auto& [fixed, honoured] : kFixedProperties) {
    if (fixed != canonical) continue;
    if (!value || absl::AsciiStrToLower(*value) == honoured) return nullptr;
    throw UnsupportedSettingValue(name, *value, honoured);
  }
  if (IsTuningProperty(canonical)) return nullptr;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("property \"{}\" is not supported", name))
      .WithDetail("It is unknown, or could change results.");
}

}  // namespace

void CheckKsqlProperty(std::string_view name, const std::optional<std::string>& value) {
  CheckedProperty(name, value);
}

void SetKsqlProperty(std::string_view name, const std::optional<std::string>& value,
                     Settings& settings) {
  if (const KeptProperty* kept = CheckedProperty(name, value))
    settings.Set(kept->name, value, /*local=*/false);
}

KsqlProperties KsqlPropertiesOf(const Settings& settings) {
  KsqlProperties properties;
  for (const KeptProperty& kept : kKeptProperties) {
    const std::string_view value = settings.TryGet(kept.name).value_or("");
    if (!value.empty()) kept.read({kept.name, std::string(value)}, properties);
  }
  return properties;
}

std::vector<std::pair<std::string, std::string>> ListKsqlProperties(const Settings& settings) {
  std::vector<std::pair<std::string, std::string>> listed;
  for (const KeptProperty& kept : kKeptProperties) {
    const std::string_view value = settings.TryGet(kept.name).value_or("");
    listed.emplace_back(kept.name, value.empty() ? kept.default_value : value);
  }
  return listed;
}

}  // namespace freshet
