#include "server/flink/kafka_startup.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <cstdint>

namespace freshet {
namespace {

constexpr const char* kScanMode = "scan.startup.mode";
constexpr const char* kSpecificOffsets = "scan.startup.specific-offsets";

// From "partition:0,offset:42;partition:1,offset:7" to "0:42,1:7".
std::string TranslateSpecificOffsets(const std::string& list) {
  const RE2 entry(R"(\s*partition:(\d+)\s*,\s*offset:(\d+)\s*)");
  std::string translated;
  for (const auto text : absl::StrSplit(list, ';', absl::SkipWhitespace())) {
    int32_t partition = 0;
    int64_t offset = 0;
    if (!RE2::FullMatch(std::string(text), entry, &partition, &offset)) {
      throw InvalidOptionValue(kSpecificOffsets, list)
          .WithHint("Write it as 'partition:0,offset:42;partition:1,offset:300'.");
    }
    translated += fmt::format("{}{}:{}", translated.empty() ? "" : ",", partition, offset);
  }
  return translated;
}

void TranslateScanMode(const Options& table, Options& source) {
  enum class Mode : uint8_t { kEarliest, kLatest, kTimestamp, kSpecific, kGroup };
  switch (*ChoiceOption<Mode>(table, kScanMode,
                              {{"earliest-offset", Mode::kEarliest},
                               {"latest-offset", Mode::kLatest},
                               {"timestamp", Mode::kTimestamp},
                               {"specific-offsets", Mode::kSpecific},
                               {"group-offsets", Mode::kGroup}})) {
    case Mode::kEarliest:
      source[kScanMode] = "earliest";
      return;
    case Mode::kLatest:
      source[kScanMode] = "latest";
      return;
    case Mode::kTimestamp: {
      const std::string name = "scan.startup.timestamp-millis";
      IntegerOption(table, name, 0, INT64_MAX);
      source["scan.startup.timestamp.millis"] = RequiredOption(table, name);
      return;
    }
    case Mode::kSpecific:
      if (!source.contains("topic")) throw InvalidOption("specific offsets need a single topic");
      source[kScanMode] = "group";
      source["scan.startup.fallback"] = "earliest";
      source["scan.startup.overrides"] =
          TranslateSpecificOffsets(RequiredOption(table, kSpecificOffsets));
      return;
    case Mode::kGroup:
      break;
  }
  source[kScanMode] = "group";
  const std::optional<const char*> fallback = ChoiceOption<const char*>(
      table, "properties.auto.offset.reset",
      {{"earliest", "earliest"}, {"latest", "latest"}, {"none", nullptr}});
  if (fallback.value_or(nullptr) != nullptr) source["scan.startup.fallback"] = *fallback;
}

}  // namespace

Options TranslateKafkaStartup(const Options& table, const std::string& default_mode) {
  if (TextOption(table, "scan.bounded.mode").value_or("unbounded") != "unbounded") {
    throw SqlError(SqlState::kFeatureNotSupported, "option \"scan.bounded.mode\" is not supported")
        .WithHint("A bare SELECT reads a topic up to its present end.");
  }
  Options source;
  if (const std::optional<std::string> pattern = TextOption(table, "topic-pattern")) {
    if (table.contains("topic"))
      throw InvalidOption("cannot set both \"topic\" and \"topic-pattern\"");
    source["topic.regex"] = *pattern;
  } else {
    const std::string& topic = RequiredOption(table, "topic");
    source[topic.find(';') == std::string::npos ? "topic" : "topic.list"] = topic;
  }
  Options with_mode = table;
  with_mode.try_emplace(kScanMode, default_mode);
  TranslateScanMode(with_mode, source);
  return source;
}

}  // namespace freshet
