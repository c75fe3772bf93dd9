// Receives a server's binlog on a thread of its own, since the client library can neither wait for
// an event with a time limit nor say whether one is at hand.
#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "wire/mysql/binlog_events.h"
#include "wire/mysql/connection.h"

namespace freshet::mysql {

// Takes the checksums off events, after checking them. Each file says whether it has any.
class ChecksumChecker {
 public:
  std::string_view Check(std::string_view event);

 private:
  bool has_checksums_ = false;
};

class BinlogStream {
 public:
  // `cancel` outlives this.
  BinlogStream(const Endpoint& endpoint, const CancelToken& cancel);
  ~BinlogStream();

  Connection& connection() { return connection_; }  // Until Start.

  // The server ends any other stream that has this `server_id`.
  void Start(const std::string& file, uint32_t offset, uint32_t server_id);

  // Whether Next has an event, after waiting up to `timeout` for one. The events before a failure
  // come first. Throws 58P01 if the server says that it cannot read its log there.
  bool Await(std::chrono::milliseconds timeout);

  // Nothing when those that Await found are used up. It lasts until Await is called again.
  std::optional<Event> Next();

 private:
  void Receive();
  void ReceiveEvents();

  Connection connection_;

  std::mutex mutex_;      // Guards the next three.
  std::string received_;  // Events, each after its size. When it is full, receiving waits.
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::condition_variable changed_;

  std::string taken_;
  std::string_view unread_;  // Of taken_.
  std::thread thread_;
};

}  // namespace freshet::mysql
