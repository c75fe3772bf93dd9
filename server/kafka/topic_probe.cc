#include "server/kafka/topic_probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace freshet {
namespace {

using kafka::RequestError;
using kafka::TopicClient;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr milliseconds kFirstTimeout{250};
constexpr milliseconds kRetryPause{50};

// A new topic takes a moment to reach every broker, so a refusal is believed only after this.
constexpr milliseconds kRefusalPatience{2000};

// A cluster stores a change to its topics before it answers.
constexpr milliseconds kChangeAllowance{2000};

bool IsDescribed(const TopicClient& client, milliseconds timeout) {
  try {
    client.Describe(timeout);
    return true;
  } catch (const RequestError& error) {
    if (error.kind() != RequestError::Kind::kNoSuchTopic) throw;
    return false;
  }
}

SqlError Explain(const RequestError& error, const KafkaOptions& options) {
  switch (error.kind()) {
    case RequestError::Kind::kNoSuchTopic:
      return {SqlState::kUndefinedObject, fmt::format("Kafka topic \"{}\" does not exist at \"{}\"",
                                                      options.topic, options.brokers)};
    case RequestError::Kind::kDenied:
      return {SqlState::kInsufficientPrivilege,
              fmt::format("permission denied for Kafka topic \"{}\" at \"{}\"", options.topic,
                          options.brokers)};
    case RequestError::Kind::kRefused:
      return {SqlState::kObjectNotInPrerequisiteState,
              fmt::format("Kafka at \"{}\" refused a request about topic \"{}\": {}",
                          options.brokers, options.topic, error.what())};
    case RequestError::Kind::kUnavailable:
      break;
  }
  return {SqlState::kConnectionFailure,
          fmt::format("could not reach Kafka topic \"{}\" at \"{}\": {}", options.topic,
                      options.brokers, error.what())};
}

// librdkafka's calls cannot be interrupted, so `ask` gets a short time-out, which grows in case the
// broker is merely far away.
template <typename Ask>
auto Retry(const KafkaOptions& options, milliseconds patience, const CancelToken& cancel, Ask ask) {
  const steady_clock::time_point started = steady_clock::now();
  const auto elapsed = [&] { return duration_cast<milliseconds>(steady_clock::now() - started); };
  while (true) {
    cancel.ThrowIfCancelled();
    try {
      return ask(kFirstTimeout + elapsed() / 16);
    } catch (const RequestError& error) {
      const bool refused = error.kind() != RequestError::Kind::kUnavailable;
      if (elapsed() >= (refused ? kRefusalPatience : patience)) throw Explain(error, options);
    }
    std::this_thread::sleep_for(kRetryPause);
  }
}

int64_t StartupTime(const KafkaOptions& options) {
  if (options.startup_mode == StartupMode::kTimestamp) return options.startup_millis;
  const auto now = duration_cast<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return std::max<int64_t>(now.count() - options.startup_millis, 0);
}

void CheckStartupOffsets(const KafkaOptions& options, const Offsets& end) {
  for (const auto& [partition, offset] : options.startup_offsets) {
    const auto last = end.find(partition);
    if (last == end.end() || offset > last->second) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("Kafka topic \"{}\" has no offset {} in partition {}",
                                 options.topic, offset, partition));
    }
  }
}

// An offset of 0, or none, stands for the partition's oldest record.
Offsets ChosenStart(const KafkaOptions& options, Offsets first, const Offsets& end) {
  CheckStartupOffsets(options, end);
  for (const auto& [partition, offset] : options.startup_offsets) {
    if (offset > 0) first[partition] = offset;
  }
  return first;
}

// `chosen` has the group's offsets.
Offsets GroupStart(const KafkaOptions& options, Offsets chosen, const OffsetRange& range) {
  CheckStartupOffsets(options, range.end);
  for (const auto& [partition, offset] : options.startup_offsets) chosen[partition] = offset;
  for (const auto& [partition, end] : range.end) {
    const int64_t first = range.first.at(partition);
    int64_t& offset = chosen.try_emplace(partition, -1).first->second;
    if (offset >= first && offset <= end) continue;
    if (!options.startup_fallback) {
      throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                     fmt::format("group \"{}\" has no offset that partition {} of Kafka topic "
                                 "\"{}\" holds",
                                 options.properties.at("group.id"), partition, options.topic))
          .WithHint(
              "Set scan.startup.fallback, or in a Flink table properties.auto.offset.reset, to "
              "'earliest' or 'latest'.");
    }
    offset = options.startup_fallback == StartupMode::kLatest ? end : first;
  }
  return chosen;
}

}  // namespace

const TopicClient& TopicProbe::Client(Isolation isolation) {
  const std::lock_guard lock(mutex_);
  return clients_.try_emplace(isolation, options_.topic, options_.properties, isolation)
      .first->second;
}

TopicClient::Partitions TopicProbe::Partitions(std::chrono::seconds patience,
                                               const CancelToken& cancel) {
  return Retry(options_, patience, cancel,
               [&](milliseconds timeout) { return Client().Describe(timeout); });
}

OffsetRange TopicProbe::Bounds(std::chrono::seconds patience, const CancelToken& cancel) {
  const TopicClient& client = Client();
  return Retry(options_, patience, cancel, [&](milliseconds timeout) {
    const int32_t partitions = client.Describe(timeout).count;
    return OffsetRange{.first = client.OffsetsAt(TopicClient::kFirst, partitions, timeout),
                       .end = client.OffsetsAt(TopicClient::kEnd, partitions, timeout)};
  });
}

std::vector<kafka::ListedTopic> TopicProbe::Topics(std::chrono::seconds patience,
                                                   const CancelToken& cancel) {
  try {
    return Retry(options_, patience, cancel,
                 [&](milliseconds timeout) { return Client().Topics(timeout); });
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kConnectionFailure) throw;
    throw SqlError(error.state(),
                   fmt::format("could not list the topics of Kafka at \"{}\"", options_.brokers))
        .WithDetail(error.message());
  }
}

Offsets TopicProbe::WrittenEnds(std::chrono::seconds patience, const CancelToken& cancel) {
  const TopicClient& client = Client(Isolation::kUncommitted);
  return Retry(options_, patience, cancel, [&](milliseconds timeout) {
    return client.OffsetsAt(TopicClient::kEnd, client.Describe(timeout).count, timeout);
  });
}

GroupPosition TopicProbe::Group(std::chrono::seconds patience, const CancelToken& cancel) {
  const TopicClient& client = Client();
  return Retry(options_, patience, cancel, [&](milliseconds timeout) {
    const int32_t partitions = client.Describe(timeout).count;
    return GroupPosition{.has_members = client.GroupHasMembers(timeout),
                         .offsets = client.Committed(partitions, timeout)};
  });
}

std::vector<std::string> TopicProbe::TopicNames(std::chrono::seconds patience,
                                                const CancelToken& cancel) {
  const std::vector<kafka::ListedTopic> topics = Topics(patience, cancel);
  std::vector<std::string> names(topics.size());
  std::ranges::transform(topics, names.begin(), &kafka::ListedTopic::name);
  return names;
}

std::string TopicProbe::ClusterId(std::chrono::seconds patience, const CancelToken& cancel) {
  return Retry(options_, patience, cancel,
               [&](milliseconds timeout) { return Client().ClusterId(timeout); });
}

Offsets TopicProbe::Start(std::chrono::seconds patience, const CancelToken& cancel) {
  const TopicClient& client = Client();
  return Retry(options_, patience, cancel, [&](milliseconds timeout) {
    const int32_t partitions = client.Describe(timeout).count;
    if (options_.startup_mode == StartupMode::kEarliest)
      return client.OffsetsAt(TopicClient::kFirst, partitions, timeout);
    Offsets end = client.OffsetsAt(TopicClient::kEnd, partitions, timeout);
    if (options_.startup_mode == StartupMode::kLatest) return end;
    if (options_.startup_mode == StartupMode::kOffsets)
      return ChosenStart(options_, client.OffsetsAt(TopicClient::kFirst, partitions, timeout), end);
    if (options_.startup_mode == StartupMode::kGroup) {
      Offsets committed = client.Committed(partitions, timeout);
      Offsets first = client.OffsetsAt(TopicClient::kFirst, partitions, timeout);
      return GroupStart(
          options_, std::move(committed),
          {std::move(first), client.OffsetsAt(TopicClient::kEnd, partitions, timeout)});
    }

    // A partition with nothing so late starts at its end. That was asked for first, so that a
    // record which arrives between the two questions is not passed over.
    Offsets start = client.OffsetsAt(StartupTime(options_), partitions, timeout);
    start.merge(end);
    return start;
  });
}

std::optional<int64_t> TopicProbe::Committed(std::chrono::seconds patience,
                                             const CancelToken& cancel) {
  const Offsets offsets = Retry(options_, patience, cancel, [&](milliseconds timeout) {
    return Client().Committed(1, timeout);
  });
  return offsets.empty() ? std::nullopt : std::optional(offsets.begin()->second);
}

std::optional<int64_t> TopicProbe::GreatestCommitted(std::chrono::seconds patience,
                                                     const CancelToken& cancel) {
  return Retry(options_, patience, cancel,
               [&](milliseconds timeout) { return Client().GreatestCommitted(timeout); });
}

void TopicProbe::DeleteGroup(std::chrono::seconds patience, const CancelToken& cancel) {
  Retry(options_, patience, cancel, [&](milliseconds timeout) { Client().DeleteGroup(timeout); });
}

std::optional<kafka::TopicSettings> TopicProbe::Settings(std::chrono::seconds patience,
                                                         const CancelToken& cancel) {
  return Retry(options_, patience, cancel,
               [&](milliseconds timeout) { return Client().Settings(timeout); });
}

bool TopicProbe::Exists(std::chrono::seconds patience, const CancelToken& cancel) {
  return Retry(options_, patience, cancel,
               [&](milliseconds timeout) { return IsDescribed(Client(), timeout); });
}

// Asking first spares a user who may write to the topic, but not create one.
bool TopicProbe::CreateIfMissing(const kafka::NewTopic& topic, std::chrono::seconds patience,
                                 const CancelToken& cancel) {
  return Retry(options_, patience, cancel, [&](milliseconds timeout) {
    return !IsDescribed(Client(), timeout) && Client().Create(topic, timeout + kChangeAllowance);
  });
}

void TopicProbe::Delete(std::chrono::seconds patience, const CancelToken& cancel) {
  Retry(options_, patience, cancel,
        [&](milliseconds timeout) { Client().Delete(timeout + kChangeAllowance); });
}

}  // namespace freshet
