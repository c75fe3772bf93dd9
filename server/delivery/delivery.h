// One sink's thread. It reads published changes at its own pace, and retries for as long as it
// must.
//
// The target commits first, with its position, and only then does the log let those changes go.
// After a crash between the two, the target's position is the later one, and so nothing is
// repeated.
#pragma once

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "server/coordinator/coordinator.h"
#include "server/coordinator/history.h"
#include "server/coordinator/watches.h"
#include "server/delivery/ledger.h"

namespace freshet {

// The references outlive every delivery.
struct DeliveryContext {
  Coordinator& coordinator;
  MemoryBudget& budget;
  const Clock& clock;
  std::filesystem::path scratch;
  std::function<std::unique_ptr<SinkTarget>(const RelationPtr&)> target_of;
};

struct DeliveryStatus {
  bool is_failing = false;  // Its last attempt did.
  bool is_halted = false;   // It does not try again before a restart or a change of its options.
  std::string last_error;
  uint64_t failures = 0;
};

// Thread-safe.
class Delivery {
 public:
  // `sink` has been through WithReferences.
  Delivery(RelationPtr sink, const DeliveryContext& context);
  ~Delivery() { Stop(); }

  void Stop();  // Does not wait.

  // Connects again if its columns, its options, a secret or a connection have changed.
  void Redefine(RelationPtr sink);

  // Has the changes up to `epoch` sent without the usual wait for more, and a failed attempt made
  // again at once.
  void Hurry(Epoch epoch);

  // Whether they were delivered within `timeout`.
  bool AwaitDelivered(Epoch epoch, std::chrono::milliseconds timeout);

  DeliveryStatus status() const;

 private:
  class Connection;

  void Run();
  void NoteFailure(const SqlError& error);
  template <typename Change>
  void Update(const Change& change);

  const DeliveryContext& context_;
  const RelationId id_;
  CancelToken cancel_;  // Of the connection.

  mutable std::mutex mutex_;  // Guards the fields from here to `status_`.
  std::condition_variable changed_;
  RelationPtr sink_;
  bool is_stopped_ = false;
  bool has_news_ = false;
  bool is_hurried_ = false;
  Epoch hurried_to_ = 0;
  Epoch delivered_ = 0;
  DeliveryStatus status_;

  std::jthread thread_;
};

}  // namespace freshet
