// Writes records without keys to one topic.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "wire/kafka/properties.h"

namespace freshet::kafka {

// Used by one thread. Failures throw SqlError.
class Producer {
 public:
  Producer(const std::string& topic, const Properties& properties);
  ~Producer();

  // Queues a record, or a tombstone if there is no value.
  void Send(int32_t partition, std::optional<std::string_view> value);

  // Waits until every queued record has been acknowledged or has failed.
  void Flush(std::chrono::milliseconds timeout);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::kafka
