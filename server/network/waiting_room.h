// The connections that have not logged in yet. Their number is bounded apart from that of sessions.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace freshet {

// When it is full, a newcomer takes the place of the oldest connection of the address that has the
// most. So those who never log in push out their own kind, and keep no one else out. Thread-safe.
class WaitingRoom {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  // Time enough to log in, so that the clients of a burst from one address do not evict each other.
  static constexpr std::chrono::seconds kGrace{1};

  struct Ticket {
    std::string address;
    uint64_t number = 0;
  };

  explicit WaitingRoom(size_t capacity) : capacity_(capacity) {}

  // False if a connection from `address` must wait a little. If not, it may Enter.
  bool MakeRoom(const std::string& address, TimePoint now);

  // `evict` must not wait, or call this room.
  Ticket Enter(const std::string& address, TimePoint now, std::function<void()> evict);
  void Leave(const Ticket& ticket);  // Does nothing if it has left or been evicted.

 private:
  struct Guest {
    TimePoint since;
    std::function<void()> evict;
  };

  void Remove(const Ticket& ticket);

  size_t capacity_;
  std::mutex mutex_;                                         // Guards the rest.
  std::map<std::string, std::map<uint64_t, Guest>> guests_;  // By address and ticket number.
  size_t size_ = 0;
  uint64_t last_number_ = 0;
};

}  // namespace freshet
