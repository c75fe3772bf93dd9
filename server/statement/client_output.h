// The way back to a client: messages gather in a buffer, which a running statement can send early.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "server/settings/settings.h"
#include "wire/postgres/backend_writer.h"

namespace freshet {

// The network's end.
class ClientLink {
 public:
  virtual ~ClientLink() = default;

  // Waits until the client has taken `bytes`, which is what holds a fast query back for a slow
  // reader. If the client is gone, it drops them and terminates the session.
  virtual void Send(std::string_view bytes) = 0;

  // Has a reply that waits for changes continued. It is called on any thread, and does not wait.
  virtual void Wake() {}

  // True if it has taken the notice, for a client that does not speak PostgreSQL's protocol.
  virtual bool TakeNotice(pg::Severity /*severity*/, const SqlError& /*notice*/) { return false; }
};

// For a session inside the server. All that one sends unasked is notices.
class NoClient final : public ClientLink {
 public:
  void Send(std::string_view /*bytes*/) override {}
};

class ClientOutput {
 public:
  // Both outlive this.
  ClientOutput(ClientLink& link, const Settings& settings) : link_(link), settings_(settings) {}

  ClientLink& link() { return link_; }
  pg::BackendWriter& writer() { return writer_; }
  bool full() const { return writer_.bytes().size() >= kFullBytes; }

  // Only on a thread that may wait.
  void Send() {
    link_.Send(writer_.bytes());
    writer_.Clear();
  }

  // These heed client_min_messages.
  void Notify(pg::Severity severity, const SqlError& message) {
    if (severity >= settings_.least_severity() && !link_.TakeNotice(severity, message))
      writer_.Report(severity, message);
  }
  void Notice(std::string message) {
    Notify(pg::Severity::kNotice, SqlError(SqlState::kSuccess, std::move(message)));
  }
  void Warn(const SqlError& message) { Notify(pg::Severity::kWarning, message); }

 private:
  static constexpr size_t kFullBytes = size_t{64} << 10;

  ClientLink& link_;
  const Settings& settings_;
  pg::BackendWriter writer_;
};

}  // namespace freshet
