// What answers the requests for one path. It sees neither a socket nor a version of HTTP.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/session/patience.h"
#include "sql/types/sql_error.h"
#include "wire/http/server_protocol.h"

namespace freshet {

class HttpSession;

inline constexpr size_t kMaxHttpBodyBytes = size_t{8} << 20;

// An error that says which status it has.
class HttpRefusal : public SqlError {
 public:
  HttpRefusal(http::Status status, SqlError error) : SqlError(std::move(error)), status_(status) {}
  HttpRefusal(http::Status status, std::string message)
      : HttpRefusal(status, SqlError(SqlState::kProtocolViolation, std::move(message))) {}

  http::Status status() const { return status_; }

 private:
  http::Status status_;
};

struct HttpExchange {
  bool is_full() const { return output.size() >= http::kWindowBytes; }

  http::RequestHead request;
  std::string body;  // What has come, less what the handler has erased.
  bool has_whole_body = false;
  HttpSession* session = nullptr;  // This request's alone. Null if its route needs no log-in.

  // The response begins when a handler that has set its content type returns, or when one is done.
  http::ResponseHead response;
  bool has_begun = false;
  std::string output;  // Taken whenever the handler returns.
};

// One request's. Used by one thread at a time.
class HttpHandler {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  // When to call it again.
  enum class Step : uint8_t {
    kNeedsBody,    // When more has come, or the body has ended.
    kNeedsThread,  // With Patience::kMayWait.
    kHasMore,      // When the client has room for more.
    kWaits,        // At wake_time(), or when its session is woken.
    kDone,
  };

  // Unless it is done or has thrown, this is called on a thread that may wait.
  virtual ~HttpHandler() = default;

  virtual Step Advance(Patience patience) = 0;
  virtual TimePoint wake_time() const { return TimePoint::max(); }

  // After Advance has thrown. Returns false to leave it to HttpRoutes::refuse. Unless the response
  // has begun, its status is now the error's and its output is empty.
  virtual bool Report(const SqlError& /*error*/) { return false; }
};

struct HttpRoute {
  std::string_view method;  // GET takes HEAD too.
  std::string_view path;
  std::function<std::unique_ptr<HttpHandler>(HttpExchange&)> open;  // Never waits.
  bool needs_login = true;
  bool streams_body = false;  // If not, it is opened once the body is whole.
};

struct HttpRoutes {
  std::vector<HttpRoute> routes;

  // Adds an error to the output.
  std::function<void(const SqlError&, HttpExchange&)> refuse;
};

// GET /healthz, which answers 200 to anyone.
HttpRoute LivenessRoute();

}  // namespace freshet
