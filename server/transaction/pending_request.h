// Lets a session's thread wait for the coordinator to complete a request.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <utility>

#include "server/coordinator/requests.h"
#include "server/transaction/interrupter.h"

namespace freshet {

// May be destroyed before the request completes.
class PendingRequest {
 public:
  // `then`, if given, is called once Wait would return.
  Completion completion(std::function<void()> then = {}) const {
    return [promise = promise_, then = std::move(then)](std::exception_ptr error) {
      promise->set_value(std::move(error));
      if (then) then();
    };
  }

  // Throws the request's error.
  void Wait() {
    if (const std::exception_ptr error = outcome_.get()) std::rethrow_exception(error);
  }

  // Likewise, but false if the request is still under way after kCancelCheckInterval.
  bool WaitBriefly() {
    if (outcome_.wait_for(kCancelCheckInterval) != std::future_status::ready) return false;
    Wait();
    return true;
  }

 private:
  using Promise = std::promise<std::exception_ptr>;
  std::shared_ptr<Promise> promise_ = std::make_shared<Promise>();
  std::future<std::exception_ptr> outcome_ = promise_->get_future();
};

}  // namespace freshet
