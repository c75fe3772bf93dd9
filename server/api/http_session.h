// A SQL session that serves HTTP requests, one after another. Each finds it as the first did.
#pragma once

#include <any>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/api/basic_login.h"
#include "server/session/session.h"
#include "server/transaction/interrupter.h"
#include "server/transaction/session_activity.h"
#include "server/transaction/session_directory.h"

namespace freshet {

// A connection, as its sessions see it. Both calls come on any thread, and must not wait.
struct HttpPeer {
  ClientInfo client;
  std::function<void()> wake;
  Disconnect disconnect;
};

// Used by one thread at a time, but for its interrupter and TakeWake.
class HttpSession final : private ClientLink {
 public:
  // Throws unless the role may log in. `services` and `peer` outlive it.
  HttpSession(const Services& services, const HttpPeer& peer, const HttpLogin& login,
              std::string_view authorization);
  ~HttpSession() override;

  Session& sql() { return session_; }
  Interrupter& interrupter() { return interrupter_; }
  SessionActivity& activity() { return activity_; }
  const Relation& role() const { return *role_; }

  // What a route keeps from one request to the next, such as plans.
  std::any& cache() { return cache_; }

  bool WasOpenedBy(std::string_view authorization) const;
  bool IsStillValid() const;  // Whether the same header would log in as the same role now.

  void BeginRequest();
  void EndRequest();  // Rolls back. It takes time only if sql().has_changes().

  std::vector<SqlError> TakeWarnings() { return std::exchange(warnings_, {}); }
  bool TakeWake() { return is_woken_.exchange(false); }

  // Says why, for a statement that was interrupted.
  SqlError Explain(SqlError error) const;

 private:
  void Send(std::string_view /*bytes*/) override {}
  void Wake() override;
  bool TakeNotice(pg::Severity severity, const SqlError& notice) override;

  const Services& services_;
  const HttpPeer& peer_;
  RelationPtr role_;
  RelationPtr database_;
  std::string authorization_;
  std::atomic<bool> is_woken_ = false;
  std::vector<SqlError> warnings_;
  Interrupter interrupter_;
  SessionActivity activity_;
  Session session_;
  std::any cache_;
  pg::BackendKey key_{};
  uint64_t first_settings_ = 0;  // Their version, when they last had their initial values.
};

}  // namespace freshet
