// The options of a Kafka sink, checked and typed.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "server/kafka/kafka_options.h"
#include "server/messages/encoding_options.h"
#include "wire/formats/json_encoder.h"
#include "wire/kafka/topic_client.h"
#include "wire/kafka/transactional_producer.h"

namespace freshet {

struct KafkaSinkOptions {
  KafkaOptions client;  // Its properties are the producer's.
  std::string id_prefix;
  std::chrono::milliseconds commit_interval{};
  std::chrono::milliseconds patience{};
  std::optional<size_t> message_limit_bytes;
  std::optional<kafka::NewTopic> new_topic;  // What to create if the topic is missing.

  kafka::Placement placement;

  // Records are sent once so many have gathered.
  size_t list_records = 0;
  size_t list_bytes = 0;

  MessageOptions messages;
  JsonStyle json;
};

// Throws SqlError, naming the option, for one that is unknown, missing, invalid or not allowed.
KafkaSinkOptions ParseKafkaSinkOptions(const Relation& sink);

}  // namespace freshet
