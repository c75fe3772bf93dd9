#include "server/kafka/kafka_options.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>
#include <utility>
#include <vector>

#include "server/connectors/options.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr const char* kConnector = "connector";
constexpr const char* kTopic = "topic";
constexpr const char* kBrokers = "properties.bootstrap.server";
constexpr const char* kStartupMode = "scan.startup.mode";
constexpr const char* kStartupMillis = "scan.startup.timestamp.millis";
constexpr const char* kStartupAgo = "scan.startup.ago.millis";
constexpr const char* kStartupOffsets = "scan.startup.offsets";
constexpr const char* kStartupFallback = "scan.startup.fallback";
constexpr const char* kStartupOverrides = "scan.startup.overrides";
constexpr const char* kTimestampUnit = "timestamp.unit";
constexpr std::array<std::string_view, 3> kSharedOptions = {kConnector, kTopic, kBrokers};
constexpr std::array<std::string_view, 7> kSourceOptions = {
    kStartupMode,     kStartupMillis,    kStartupAgo,   kStartupOffsets,
    kStartupFallback, kStartupOverrides, kTimestampUnit};

constexpr std::array kBrokerSpellings = {kBrokers, "properties.bootstrap.servers",
                                         "properties.metadata.broker.list"};
constexpr std::string_view kPropertyPrefix = "properties.";
constexpr size_t kMaxTopicLength = 249;  // Kafka's.

// Properties that cannot be set, by how their names start, and why.
struct Reserved {
  std::string_view start;
  std::string_view reason;
};
constexpr std::string_view kKeepsOffsets = "Freshet stores its offsets with its state.";
constexpr std::string_view kRunsCode = "It would make the server load or run other code.";
constexpr std::string_view kOwnLog = "Freshet decides what its Kafka clients report.";
constexpr Reserved kReserved[] = {
    {"allow.auto.create.topics", "A source never creates its topic."},
    {"auto.commit.", kKeepsOffsets},
    {"auto.offset.reset", "A source starts where scan.startup.mode says, and skips no record."},
    {"consume.callback.", kOwnLog},
    {"debug", kOwnLog},
    {"enable.auto.", kKeepsOffsets},
    {"enable.partition.eof", kKeepsOffsets},
    {"enabled_events", kOwnLog},
    {"internal.termination.signal", "It would send the server signals."},
    {"isolation.level", "A source reads committed records only."},
    {"log.", kOwnLog},
    {"log_level", kOwnLog},
    {"offset.store.", kKeepsOffsets},
    {"plugin.library.paths", kRunsCode},
    {"queued.", "The server's --memory sizes the queues."},
    {"sasl.kerberos.kinit.cmd", kRunsCode},
    {"sasl.kerberos.min.time.before.relogin", kRunsCode},
    {"ssl.engine.", kRunsCode},
    {"ssl.providers", kRunsCode},
    {"statistics.interval.ms", kOwnLog},
    {"topic.blacklist", "It could hide the source's topic."},
};

bool IsProperty(std::string_view name) {
  const std::vector<std::string>& names = kafka::PropertyNames();
  return std::ranges::find(names, name) != names.end();
}

SqlError UnknownOption(const std::string& name, std::span<const std::string_view> others) {
  std::vector<std::string> known(kSharedOptions.begin(), kSharedOptions.end());
  known.insert(known.end(), others.begin(), others.end());
  for (const std::string& property : kafka::PropertyNames())
    known.push_back(std::string(kPropertyPrefix) + property);
  const std::optional<std::string> nearest = NearestOption(name, known);
  return InvalidOption(fmt::format("unknown option \"{}\"", name))
      .WithHint(nearest ? fmt::format("Did you mean \"{}\"?", *nearest)
                        : fmt::format("The options are connector, topic, {}, and \"properties.\" "
                                      "followed by a property of librdkafka's.",
                                      fmt::join(others, ", ")));
}

void CheckProperty(const std::string& option, const std::string& name, const std::string& value) {
  for (const Reserved& reserved : kReserved) {
    if (!name.starts_with(reserved.start)) continue;
    throw SqlError(SqlState::kFeatureNotSupported, fmt::format("cannot set option \"{}\"", option))
        .WithDetail(std::string(reserved.reason));
  }
  if (const std::optional<std::string> problem = kafka::PropertyProblem(name, value)) {
    const std::string message = fmt::format("invalid value for option \"{}\"", option);
    throw InvalidOption(kafka::IsSecret(name) ? message : message + ": " + *problem);
  }
}

// Also refuses whatever is neither a property nor an option of our own.
kafka::Properties ReadProperties(const Options& options, std::span<const std::string_view> others) {
  kafka::Properties properties;
  for (const auto& [option, value] : options) {
    if (std::ranges::count(kSharedOptions, option) + std::ranges::count(others, option) +
            std::ranges::count(kBrokerSpellings, option) >
        0)
      continue;
    if (!option.starts_with(kPropertyPrefix)) throw UnknownOption(option, others);
    const std::string name = option.substr(kPropertyPrefix.size());
    if (!IsProperty(name)) throw UnknownOption(option, others);
    CheckProperty(option, name, value);
    properties[name] = value;
  }
  return properties;
}

std::string ReadTopic(const Options& options) {
  constexpr std::string_view kLegal =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  const std::string& topic = RequiredOption(options, kTopic);
  if (topic.empty() || topic.size() > kMaxTopicLength ||
      topic.find_first_not_of(kLegal) != std::string::npos) {
    throw InvalidOptionValue(kTopic, topic)
        .WithDetail(
            fmt::format("Name one topic, with 1 to {} letters, digits, \".\", \"_\" or \"-\".",
                        kMaxTopicLength));
  }
  return topic;
}

std::string ReadBrokers(const Options& options) {
  const char* given = nullptr;
  for (const char* spelling : kBrokerSpellings) {
    if (!options.contains(spelling)) continue;
    if (given != nullptr)
      throw InvalidOption(fmt::format("cannot set both \"{}\" and \"{}\"", given, spelling));
    given = spelling;
  }
  const std::string& brokers = RequiredOption(options, given != nullptr ? given : kBrokers);
  // The value is not shown, since what comes before an @ may be a password.
  if (brokers.find_first_not_of(" ,") == std::string::npos ||
      brokers.find('@') != std::string::npos) {
    throw InvalidOption(fmt::format("invalid value for option \"{}\"", given))
        .WithHint("List one or more brokers as host:port, with commas between them.");
  }
  return brokers;
}

Offsets ReadStartupOffsets(const std::string& list) {
  Offsets offsets;
  for (const auto text : absl::StrSplit(list, ',')) {
    int64_t offset = 0;
    if (!absl::SimpleAtoi(text, &offset) || offset < 0) {
      throw InvalidOptionValue(kStartupOffsets, list)
          .WithHint("List an offset for each partition in turn, with commas between them.");
    }
    offsets.emplace(static_cast<int32_t>(offsets.size()), offset);
  }
  return offsets;
}

// Each of these says all about the start.
bool ReadLoneStartup(const Options& options, KafkaOptions& parsed) {
  if (!options.contains(kStartupAgo) && !options.contains(kStartupOffsets)) return false;
  const auto is_startup = [](const auto& option) {
    return option.first.starts_with("scan.startup.");
  };
  if (std::ranges::count_if(options, is_startup) > 1)
    throw InvalidOption("several options say where the source starts");
  if (const std::optional<int64_t> millis = IntegerOption(options, kStartupAgo, 0, INT64_MAX)) {
    parsed.startup_mode = StartupMode::kAgo;
    parsed.startup_millis = *millis;
  } else {
    parsed.startup_mode = StartupMode::kOffsets;
    parsed.startup_offsets = ReadStartupOffsets(options.at(kStartupOffsets));
  }
  return true;
}

Offsets ReadStartupOverrides(const std::string& list) {
  Offsets offsets;
  for (const auto item : absl::StrSplit(list, ',', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> texts =
        absl::StrSplit(item, absl::MaxSplits(':', 1));
    int32_t partition = 0;
    int64_t offset = 0;
    if (!absl::SimpleAtoi(texts.first, &partition) || !absl::SimpleAtoi(texts.second, &offset) ||
        offset < 0 || !offsets.emplace(partition, offset).second) {
      throw InvalidOptionValue(kStartupOverrides, list)
          .WithHint("List partition:offset once for a partition, with commas between them.");
    }
  }
  return offsets;
}

void ReadGroupStartup(const Options& options, KafkaOptions& parsed) {
  for (const char* detail : {kStartupFallback, kStartupOverrides}) {
    if (parsed.startup_mode != StartupMode::kGroup && options.contains(detail))
      throw InvalidOption(fmt::format("option \"{}\" needs {} = 'group'", detail, kStartupMode));
  }
  if (parsed.startup_mode == StartupMode::kGroup && !options.contains("properties.group.id") &&
      !options.contains(kStartupOverrides)) {
    throw InvalidOption(
        "option \"properties.group.id\" is required to start from a group's offsets")
        .WithHint(
            "To read the whole topic, set scan.startup.mode to 'earliest', or in a Flink table to "
            "'earliest-offset'.");
  }
  parsed.startup_fallback = ChoiceOption<StartupMode>(
      options, kStartupFallback,
      {{"earliest", StartupMode::kEarliest}, {"latest", StartupMode::kLatest}});
  parsed.startup_offsets =
      ReadStartupOverrides(TextOption(options, kStartupOverrides).value_or(""));
}

void ReadStartup(const Options& options, KafkaOptions& parsed) {
  if (ReadLoneStartup(options, parsed)) return;
  const auto mode = ChoiceOption<StartupMode>(options, kStartupMode,
                                              {{"earliest", StartupMode::kEarliest},
                                               {"latest", StartupMode::kLatest},
                                               {"timestamp", StartupMode::kTimestamp},
                                               {"group", StartupMode::kGroup}});
  const bool has_time = options.contains(kStartupMillis);
  parsed.startup_mode = mode.value_or(has_time ? StartupMode::kTimestamp : StartupMode::kEarliest);
  ReadGroupStartup(options, parsed);
  if (parsed.startup_mode != StartupMode::kTimestamp) {
    if (!has_time) return;
    throw InvalidOption(
        fmt::format("option \"{}\" needs {} = 'timestamp'", kStartupMillis, kStartupMode));
  }
  const std::string& text = RequiredOption(options, kStartupMillis);
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, parsed.startup_millis);
  if (error != std::errc() || stop != end || parsed.startup_millis < 0)
    throw InvalidOptionValue(kStartupMillis, text).WithHint("Give the milliseconds since 1970.");
}

}  // namespace

KafkaOptions ParseKafkaOptions(const Relation& source) {
  const Options options = ConnectorOptions(source.options);
  KafkaOptions parsed = ParseKafkaClientOptions(options, kSourceOptions);
  ReadStartup(options, parsed);
  parsed.properties.try_emplace("group.id", "freshet-" + source.name);
  return parsed;
}

KafkaOptions ParseKafkaClientOptions(const Options& options,
                                     std::span<const std::string_view> others) {
  // First, because a misspelt option is also a missing one.
  KafkaOptions parsed{.properties = ReadProperties(options, others)};
  RequiredOption(options, kConnector);
  parsed.topic = ReadTopic(options);
  parsed.brokers = ReadBrokers(options);

  kafka::Properties& properties = parsed.properties;
  properties["bootstrap.servers"] = parsed.brokers;
  properties.try_emplace("client.id", "freshet");
  properties.try_emplace("reconnect.backoff.max.ms", "1000");
  properties.try_emplace("socket.keepalive.enable", "true");
  properties.try_emplace("socket.nagle.disable", "true");
  // Otherwise librdkafka passes the principal and the keytab's path to a shell, to run kinit.
  properties["sasl.kerberos.min.time.before.relogin"] = "0";
  return parsed;
}

}  // namespace freshet
