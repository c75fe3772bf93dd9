// One request, from its head to the end of its response: finds its route, checks who sends it,
// lends it a session, and turns what is thrown into a status.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "server/api/basic_login.h"
#include "server/api/http_session.h"
#include "server/api/route.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// What the requests of one connection share. It outlives them, and belongs to its network thread.
struct HttpCaller {
  const Services& services;
  const HttpRoutes& routes;
  BasicLogin& login;
  HttpPeer peer;
  std::vector<std::unique_ptr<HttpSession>> idle_sessions;
  bool has_logged_in = false;
};

// Made and destroyed on the network thread, which may call the last three while another is in
// Advance. Destroy it only before its first Advance, or when it is done.
class HttpCall {
 public:
  using Step = HttpHandler::Step;
  using TimePoint = HttpHandler::TimePoint;

  HttpCall(HttpCaller& caller, http::RequestHead request);
  ~HttpCall();
  HttpCall(const HttpCall&) = delete;
  HttpCall& operator=(const HttpCall&) = delete;

  HttpExchange& exchange() { return exchange_; }

  // As a handler's, but it never throws, and kNeedsBody too ends at wake_time().
  Step Advance(Patience patience);
  TimePoint wake_time() const;

  // In place of Advance, when nobody will read the response.
  Step GiveUp(Patience patience);

  bool TakeWake() { return session_ != nullptr && session_->TakeWake(); }
  void Interrupt(Interrupter::Cause cause);
  void CheckDeadline();

 private:
  Step Proceed(Patience patience);
  const HttpRoute& FindRoute();
  std::optional<Step> LogIn(Patience patience);
  std::unique_ptr<HttpSession> TakeIdleSession(std::string_view authorization);
  bool CheckBody();
  void Fail(http::Status status, const SqlError& error);
  void Finish();

  HttpCaller& caller_;
  HttpExchange exchange_;
  TimePoint body_deadline_;
  Reservation body_memory_;
  const HttpRoute* route_ = nullptr;
  std::optional<HttpLogin> login_;
  std::unique_ptr<HttpSession> session_;
  std::unique_ptr<HttpHandler> handler_;
};

}  // namespace freshet
