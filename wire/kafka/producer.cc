#include "wire/kafka/producer.h"

#include <fmt/core.h>

#include "sql/types/sql_error.h"
#include "wire/kafka/client.h"

namespace freshet::kafka {

struct Producer::Impl {
  Impl(const std::string& name, const Properties& properties)
      : client(RD_KAFKA_PRODUCER, properties), topic(client.OpenTopic(name)) {}

  void Check(rd_kafka_resp_err_t error) const {
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    throw SqlError(SqlState::kConnectionFailure,
                   fmt::format("could not write to Kafka topic \"{}\": {}",
                               rd_kafka_topic_name(topic.get()), rd_kafka_err2str(error)));
  }

  Client client;
  TopicHandle topic;
};

Producer::Producer(const std::string& topic, const Properties& properties)
    : impl_(std::make_unique<Impl>(topic, properties)) {}

Producer::~Producer() = default;

void Producer::Send(int32_t partition, std::optional<std::string_view> value) {
  // RD_KAFKA_MSG_F_COPY leaves the bytes untouched.
  char* payload = value ? const_cast<char*>(value->data()) : nullptr;
  const int result = rd_kafka_produce(impl_->topic.get(), partition, RD_KAFKA_MSG_F_COPY, payload,
                                      value ? value->size() : 0, nullptr, 0, nullptr);
  if (result != 0) impl_->Check(rd_kafka_last_error());
}

void Producer::Flush(std::chrono::milliseconds timeout) {
  impl_->Check(rd_kafka_flush(impl_->client.get(), Millis(timeout)));
}

}  // namespace freshet::kafka
