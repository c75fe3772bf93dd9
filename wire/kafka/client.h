// Ownership of a librdkafka handle. It exposes librdkafka, so only this folder's .cc files use it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/runtime/thread_group.h"
#include "wire/kafka/properties.h"

namespace freshet::kafka {

template <auto kDestroy>
struct Destroyer {
  template <typename T>
  void operator()(T* object) const {
    kDestroy(object);
  }
};

template <typename T, auto kDestroy>
using Owned = std::unique_ptr<T, Destroyer<kDestroy>>;

using TopicHandle = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using Metadata = Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using ErrorText = std::array<char, 512>;

inline int Millis(std::chrono::milliseconds duration) { return static_cast<int>(duration.count()); }

// Partitions 0 to `count` - 1 of `topic`, each with `offset`.
PartitionList ListPartitions(const std::string& topic, int32_t count, int64_t offset);

// Thread-safe. Its log goes to spdlog, thinned out and without secrets. Destruction joins
// librdkafka's threads, which can take as long as a name look-up.
class Client {
 public:
  // Throws SqlError if the properties contradict each other or name a file that is unusable.
  Client(rd_kafka_type_t type, const Properties& properties);
  ~Client();

  rd_kafka_t* get() const { return handle_; }

  // The threads that talk to brokers.
  ThreadGroup& broker_threads() { return broker_threads_; }

  // It must be gone before the client is.
  TopicHandle OpenTopic(const std::string& name) const;

  // Why a connection last failed, which says more than a request's time-out. Empty if none has.
  std::string LastConnectionFailure() const;

 private:
  static void OnLog(const rd_kafka_t* handle, int level, const char* facility,
                    const char* text) noexcept;
  std::string WithoutSecrets(std::string text) const;

  std::vector<std::string> secrets_;
  std::string login_advice_;  // What to add when a broker refuses the password.
  mutable std::mutex mutex_;  // Guards the next two.
  std::string last_failure_;
  std::chrono::steady_clock::time_point quiet_until_;
  ThreadGroup broker_threads_;
  rd_kafka_t* handle_ = nullptr;
};

}  // namespace freshet::kafka
