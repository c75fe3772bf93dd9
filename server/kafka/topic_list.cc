#include "server/kafka/topic_list.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "server/connectors/options.h"

namespace freshet {
namespace {

constexpr const char* kListOption = "topic.list";
constexpr const char* kPatternOption = "topic.regex";
constexpr const char* kFoundTopics = "topics";

constexpr int32_t kFirstHashedNumber = 100;
constexpr int32_t kHashedNumbers = INT32_MAX / kPartitionsOfTopic - kFirstHashedNumber;

void CheckTopicOptions(const Options& options) {
  if (options.count("topic") + options.count(kListOption) + options.count(kPatternOption) > 1) {
    throw InvalidOption(fmt::format(R"(cannot set more than one of "topic", "{}" and "{}")",
                                    kListOption, kPatternOption));
  }
  for (const char* offsets : {"scan.startup.offsets", "scan.startup.overrides"}) {
    if (options.contains(offsets))
      throw InvalidOption(fmt::format("option \"{}\" needs a single topic", offsets));
  }
}

}  // namespace

bool HasTopicPattern(const Relation& source) { return source.options.contains(kPatternOption); }

bool ReadsSeveralTopics(const Relation& source) {
  return source.options.contains(kListOption) || HasTopicPattern(source);
}

std::vector<std::string> ChooseTopics(const Relation& source,
                                      const std::vector<std::string>& existing) {
  CheckTopicOptions(source.options);
  std::set<std::string> chosen;
  if (const std::optional<std::string> text = TextOption(source.options, kPatternOption)) {
    const RE2 pattern(*text, RE2::Quiet);
    if (!pattern.ok()) throw InvalidOption("invalid pattern of topics: " + pattern.error());
    for (const std::string& topic : existing) {
      const bool is_kafkas_own = topic == "__consumer_offsets" || topic == "__transaction_state";
      if (!is_kafkas_own && RE2::FullMatch(topic, pattern)) chosen.insert(topic);
    }
  } else {
    for (const auto topic :
         absl::StrSplit(source.options.at(kListOption), ';', absl::SkipWhitespace()))
      chosen.emplace(absl::StripAsciiWhitespace(topic));
  }
  if (chosen.size() > kMaxTopicsOfSource) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("cannot read {} topics as one source: the limit is {}",
                               chosen.size(), kMaxTopicsOfSource));
  }
  return {chosen.begin(), chosen.end()};
}

void StoreTopics(const std::vector<std::string>& topics, Relation& source) {
  source.feed.found[kFoundTopics] = absl::StrJoin(topics, ";");
}

NumberedTopics NumberTopics(const Relation& source, const std::vector<std::string>& topics) {
  const std::vector<std::string> first = absl::StrSplit(source.feed.found.at(kFoundTopics), ';');
  NumberedTopics numbered;
  for (const std::string& topic : topics) {
    const auto place = std::ranges::find(first, topic);
    const auto number = static_cast<int32_t>(
        place != first.end()
            ? static_cast<uint64_t>(place - first.begin())
            : kFirstHashedNumber + XXH64(topic.data(), topic.size(), 0) % kHashedNumbers);
    const auto [entry, is_new] = numbered.emplace(number, topic);
    if (is_new) continue;
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format(R"(cannot tell the positions of new topics "{}" and "{}" apart)",
                               entry->second, topic))
        .WithHint("Create the source or the job again, which numbers the topics that exist then.");
  }
  return numbered;
}

Relation SourceOfTopic(const Relation& source, int32_t number, const std::string& topic) {
  Relation single = source;
  single.options.erase(kListOption);
  single.options.erase(kPatternOption);
  single.options["topic"] = topic;
  single.start = OffsetsOfTopic(number, source.start);
  return single;
}

int32_t SourcePartition(int32_t number, int32_t partition) {
  if (partition < kPartitionsOfTopic) return number * kPartitionsOfTopic + partition;
  throw SqlError(
      SqlState::kProgramLimitExceeded,
      fmt::format("one of several topics cannot have more than {} partitions", kPartitionsOfTopic));
}

void AddTopicOffsets(int32_t number, const Offsets& of_topic, Offsets& of_source) {
  for (const auto& [partition, offset] : of_topic)
    of_source[SourcePartition(number, partition)] = offset;
}

Offsets OffsetsOfTopic(int32_t number, const Offsets& of_source) {
  Offsets of_topic;
  for (const auto& [partition, offset] : of_source) {
    if (partition / kPartitionsOfTopic == number) of_topic[partition % kPartitionsOfTopic] = offset;
  }
  return of_topic;
}

}  // namespace freshet
