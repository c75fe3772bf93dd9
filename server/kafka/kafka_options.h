// The WITH clause of a Kafka source, checked and typed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "server/connectors/options.h"
#include "sql/catalog/relation.h"
#include "wire/kafka/properties.h"

namespace freshet {

enum class StartupMode : uint8_t { kEarliest, kLatest, kTimestamp, kAgo, kOffsets, kGroup };

struct KafkaOptions {
  bool operator==(const KafkaOptions&) const = default;

  std::string topic;
  std::string brokers;
  StartupMode startup_mode = StartupMode::kEarliest;
  int64_t startup_millis = 0;  // With kTimestamp or kAgo.
  Offsets startup_offsets;     // With kOffsets, or with kGroup in place of the group's.

  // With kGroup, for a partition in which the group has no offset that is retained: kEarliest,
  // kLatest, or nothing for an error.
  std::optional<StartupMode> startup_fallback;

  kafka::Properties properties;  // For librdkafka, the brokers and consumer group included.
};

// Throws SqlError, naming the option, for one that is unknown, missing, invalid or not allowed.
KafkaOptions ParseKafkaOptions(const Relation& source);

// Only what sources and sinks share: the topic, the brokers and the properties. `others` names the
// options that the caller reads.
KafkaOptions ParseKafkaClientOptions(const Options& options,
                                     std::span<const std::string_view> others);

}  // namespace freshet
