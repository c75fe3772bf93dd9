#include "server/api/http_call.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/api/browser_guard.h"
#include "server/coordinator/coordinator.h"

namespace freshet {
namespace {

using http::Status;

constexpr std::chrono::seconds kBodyTimeout{30};
constexpr size_t kMaxIdleSessions = 4;

Status StatusOf(SqlState state) {
  switch (state) {
    case SqlState::kInvalidAuthorization:
    case SqlState::kInsufficientPrivilege:
      return Status::kForbidden;
    case SqlState::kTooManyConnections:
      return Status::kTooManyRequests;
    case SqlState::kAdminShutdown:
    case SqlState::kOutOfMemory:
      return Status::kUnavailable;
    case SqlState::kDiskFull:
    case SqlState::kInternalError:
    case SqlState::kDataCorrupted:
      return Status::kInternalError;
    default:
      return Status::kBadRequest;
  }
}

HttpRefusal Unreadable(Status status) {
  if (status != Status::kHeadTooLarge) return {status, "the request is not valid HTTP"};
  return {status,
          fmt::format("a request's headers may have at most {} bytes", http::kMaxHeadBytes)};
}

void CheckBodySize(size_t bytes) {
  if (bytes <= kMaxHttpBodyBytes) return;
  throw HttpRefusal(Status::kContentTooLarge,
                    fmt::format("a request's body may have at most {} bytes", kMaxHttpBodyBytes));
}

size_t DeclaredLength(const http::RequestHead& request) {
  size_t bytes = 0;
  const std::string digits(request.Find("content-length").value_or(""));
  return absl::SimpleAtoi(digits, &bytes) ? bytes : 0;
}

}  // namespace

HttpCall::HttpCall(HttpCaller& caller, http::RequestHead request)
    : caller_(caller),
      exchange_{.request = std::move(request)},
      body_deadline_(caller.services.clock.Steady() + kBodyTimeout),
      body_memory_(caller.services.budget, MemoryUse::kQueries) {}

HttpCall::~HttpCall() {
  if (session_ == nullptr) return;
  auto& idle = caller_.idle_sessions;
  if (idle.size() == kMaxIdleSessions) idle.erase(idle.begin());
  idle.push_back(std::move(session_));
}

HttpCall::Step HttpCall::Advance(Patience patience) {
  try {
    const Step step = Proceed(patience);
    if (step != Step::kDone) return step;
  } catch (const HttpRefusal& refusal) {
    Fail(refusal.status(), refusal);
  } catch (...) {
    SqlError error = ToSqlError(std::current_exception());
    if (session_) error = session_->Explain(std::move(error));
    Fail(StatusOf(error.state()), error);
  }
  Finish();
  return Step::kDone;
}

HttpCall::TimePoint HttpCall::wake_time() const {
  if (handler_ == nullptr) return body_deadline_;
  const auto deadline = session_ ? session_->interrupter().deadline() : std::nullopt;
  return std::min(handler_->wake_time(), deadline.value_or(TimePoint::max()));
}

HttpCall::Step HttpCall::GiveUp(Patience patience) {
  if (handler_ != nullptr && patience == Patience::kNone) return Step::kNeedsThread;
  Finish();
  return Step::kDone;
}

void HttpCall::Interrupt(Interrupter::Cause cause) {
  if (session_) session_->interrupter().Interrupt(cause);
}

void HttpCall::CheckDeadline() {
  if (session_) session_->interrupter().CheckDeadline(caller_.services.clock.Steady());
}

HttpCall::Step HttpCall::Proceed(Patience patience) {
  if (route_ == nullptr) route_ = &FindRoute();
  if (route_->needs_login && session_ == nullptr) {
    if (const std::optional<Step> step = LogIn(patience)) return *step;
  }
  if (!CheckBody()) return Step::kNeedsBody;
  if (handler_ == nullptr) handler_ = route_->open(exchange_);
  if (session_ == nullptr) return handler_->Advance(patience);

  const Settings& settings = session_->sql().settings();
  const ZoneScope zone(settings.zone());
  const StyleScope style(settings.style());
  const ActivityScope activity(session_->activity());
  return handler_->Advance(patience);
}

const HttpRoute& HttpCall::FindRoute() {
  const http::RequestHead& request = exchange_.request;
  if (request.fault) throw Unreadable(*request.fault);
  const std::vector<HttpRoute>& routes = caller_.routes.routes;
  const auto route = std::ranges::find(routes, request.path(), &HttpRoute::path);
  if (route == routes.end() || !route->streams_body) CheckBodySize(DeclaredLength(request));
  if (route == routes.end()) throw HttpRefusal(Status::kNotFound, "not found");
  const bool is_get = route->method == "GET";
  if (request.method == route->method || (is_get && request.method == "HEAD")) return *route;
  exchange_.response.fields.emplace_back("allow", is_get ? "GET, HEAD" : route->method);
  throw HttpRefusal(Status::kMethodNotAllowed, "method not allowed");
}

// Gives nothing once there is a session. Only the hashing of a password leaves the network thread.
std::optional<HttpCall::Step> HttpCall::LogIn(Patience patience) {
  const http::RequestHead& request = exchange_.request;
  const ClientInfo& client = caller_.peer.client;
  const std::string_view authorization = request.Find("authorization").value_or("");
  if (patience == Patience::kMayWait) {
    login_ = caller_.login.Admit(authorization, client, patience);
    return Step::kHasMore;
  }
  RefuseOtherOrigins(request, client.encryption.has_value());
  session_ = TakeIdleSession(authorization);
  if (session_ == nullptr) {
    if (!login_) login_ = caller_.login.Admit(authorization, client, patience);
    if (!login_) return Step::kNeedsThread;
    session_ =
        std::make_unique<HttpSession>(caller_.services, caller_.peer, *login_, authorization);
  }
  if (session_->role().role.verifier.empty()) RefuseForeignHost(request);
  caller_.has_logged_in = true;
  session_->BeginRequest();
  exchange_.session = session_.get();
  return std::nullopt;
}

std::unique_ptr<HttpSession> HttpCall::TakeIdleSession(std::string_view authorization) {
  auto& idle = caller_.idle_sessions;
  for (size_t i = idle.size(); i-- > 0;) {
    if (!idle[i]->WasOpenedBy(authorization)) continue;
    std::unique_ptr<HttpSession> session = std::move(idle[i]);
    idle.erase(idle.begin() + static_cast<ptrdiff_t>(i));
    if (session->IsStillValid()) return session;
  }
  return nullptr;
}

// Whether the handler has enough of it to run.
bool HttpCall::CheckBody() {
  std::string& body = exchange_.body;
  if (!route_->needs_login) body.clear();  // Strangers get no memory.
  CheckBodySize(body.size());
  if (body.size() > http::kWindowBytes && !body_memory_.TryResize(body.capacity()))
    throw SqlError(SqlState::kOutOfMemory, "out of memory");
  if (exchange_.has_whole_body || route_->streams_body) return true;
  if (caller_.services.clock.Steady() < body_deadline_) return false;
  throw HttpRefusal(Status::kRequestTimeout,
                    fmt::format("the body did not arrive within {} s", kBodyTimeout.count()));
}

void HttpCall::Fail(Status status, const SqlError& error) {
  if (!exchange_.has_begun) {
    exchange_.response.status = status;
    exchange_.response.frames_lines = false;
    exchange_.output.clear();
    if (status == Status::kUnauthorized)
      exchange_.response.fields.emplace_back("www-authenticate", R"(Basic realm="freshet")");
  }
  if (handler_ == nullptr || !handler_->Report(error)) caller_.routes.refuse(error, exchange_);
}

void HttpCall::Finish() {
  handler_.reset();  // Its rows are read through the transaction.
  if (session_) session_->EndRequest();
}

}  // namespace freshet
