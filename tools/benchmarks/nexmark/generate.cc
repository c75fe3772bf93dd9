// Writes a seeded Nexmark stream to Kafka as fast as it can, and prints the bytes it has written.
//
// Of every 50 events one is a person, three are auctions and 46 are bids. A kind whose topic is
// given as "-" takes up its time but is not sent. A topic's partitions take turns.

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "tools/benchmarks/nexmark/events.h"

namespace freshet::nexmark {
namespace {

constexpr int64_t kStartMs = 1'600'023'600'000;  // 2020-09-13 19:00:00
constexpr int64_t kEventsPerRound = 50;
constexpr int64_t kAuctionsPerRound = 3;
// An auction is open, on average, while the next hundred begin.
constexpr int64_t kMeanAuctionEvents = 100 * kEventsPerRound / kAuctionsPerRound;
constexpr int kFlushMs = 300'000;

[[noreturn]] void Fail(std::string_view cause) {
  fmt::print(stderr, "generate: {}\n", cause);
  std::_Exit(1);
}

void CheckDelivery(rd_kafka_t*, const rd_kafka_message_t* message, void*) {
  if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) Fail(rd_kafka_err2str(message->err));
}

struct Topic {
  std::string name;
  int64_t records = 0;
};

class Producer {
 public:
  Producer(const std::string& broker, int partitions) : partitions_(partitions) {
    std::array<char, 512> cause{};
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    const auto set = [&](const char* name, const char* value) {
      if (rd_kafka_conf_set(conf, name, value, cause.data(), cause.size()) != RD_KAFKA_CONF_OK) {
        Fail(cause.data());
      }
    };
    set("bootstrap.servers", broker.c_str());
    set("enable.idempotence", "true");
    set("linger.ms", "100");
    rd_kafka_conf_set_dr_msg_cb(conf, &CheckDelivery);
    client_ = rd_kafka_new(RD_KAFKA_PRODUCER, conf, cause.data(), cause.size());
    if (client_ == nullptr) Fail(cause.data());
  }
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer() { rd_kafka_destroy(client_); }

  void Send(Topic& topic, int64_t time_ms, std::string json) {
    if (topic.name == "-") return;
    const auto partition = static_cast<int32_t>(topic.records++ % partitions_);
    sent_bytes_ += std::ssize(json);
    while (const rd_kafka_resp_err_t error = rd_kafka_producev(
               client_, RD_KAFKA_V_TOPIC(topic.name.c_str()), RD_KAFKA_V_PARTITION(partition),
               RD_KAFKA_V_TIMESTAMP(time_ms), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
               RD_KAFKA_V_VALUE(json.data(), json.size()), RD_KAFKA_V_END)) {
      if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) Fail(rd_kafka_err2str(error));
      rd_kafka_poll(client_, 10);
    }
  }

  // Waits for every acknowledgement, and returns the bytes sent.
  int64_t Flush() {
    const rd_kafka_resp_err_t error = rd_kafka_flush(client_, kFlushMs);
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) Fail(rd_kafka_err2str(error));
    return sent_bytes_;
  }

 private:
  int partitions_;
  rd_kafka_t* client_ = nullptr;
  int64_t sent_bytes_ = 0;
};

void Generate(const std::vector<std::string>& arguments) {
  if (arguments.size() != 8) {
    Fail("usage: generate BROKER PARTITIONS SEED EVENTS MICROSECONDS-APART PEOPLE AUCTIONS BIDS");
  }
  Producer producer(arguments[0], std::stoi(arguments[1]));
  const int64_t micros_apart = std::stoll(arguments[4]);
  EventModel model(std::stoull(arguments[2]), kMeanAuctionEvents * micros_apart / 1000);
  const int64_t events = std::stoll(arguments[3]);
  Topic people{arguments[5]};
  Topic auctions{arguments[6]};
  Topic bids{arguments[7]};

  for (int64_t event = 0; event < events; ++event) {
    const int64_t time_ms = kStartMs + event * micros_apart / 1000;
    const int64_t place = event % kEventsPerRound;
    if (place == 0) {
      producer.Send(people, time_ms, model.NextPerson(time_ms));
    } else if (place <= kAuctionsPerRound) {
      producer.Send(auctions, time_ms, model.NextAuction(time_ms));
    } else if (bids.name != "-") {
      producer.Send(bids, time_ms, model.NextBid(time_ms));
    }
  }
  fmt::print("{}\n", producer.Flush());
}

}  // namespace
}  // namespace freshet::nexmark

int main(int argc, char** argv) { freshet::nexmark::Generate({argv + 1, argv + argc}); }
