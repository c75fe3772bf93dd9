// One client's socket: it carries a conversation's bytes, through TLS if the client asks, and keeps
// the time limits on waiting for them.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/network/asio_types.h"
#include "server/network/elastic_pool.h"
#include "server/network/listener.h"
#include "server/network/tls.h"
#include "server/network/waiting_room.h"
#include "server/session/conversation.h"

namespace freshet {

// What all the connections of a server share. It outlives them.
struct ConnectionContext {
  const Services& services;
  ElasticPool& pool;
  WaitingRoom& waiting_room;
  const TlsIdentity* tls;  // Null if there is none.
  LoginPolicy login;
};

// It belongs to its I/O thread, except that a pool thread has the conversation and writes to the
// socket while RunOnPool is waiting for it.
class Connection final : public AcceptedConnection,
                         public ClientLink,
                         public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, ClientInfo client, const ConnectionContext& context);
  ~Connection() override;

  void EnterWaitingRoom() override;
  Task<void> Serve() override;
  void Stop(SqlError reason) override;

  void Send(std::string_view bytes) override;
  void Wake() override;

 private:
  using TimePoint = std::chrono::steady_clock::time_point;
  static constexpr TimePoint kNever = TimePoint::max();

  void LeaveWaitingRoom();
  void StopFromAnyThread(SqlError reason);

  Task<void> Converse();
  Task<void> Commit();
  Task<void> AwaitChanges();
  Task<void> RunOnPool(std::function<void()> work);
  void StartIdleTimeout();
  bool Receive(std::span<const char> bytes);
  void ReleaseMemory();
  void SayFarewell();

  std::string_view Seal(std::string_view bytes);
  std::string_view TrySend(std::string_view bytes);

  void SetAlarm(TimePoint time);
  void OnAlarm();

  const ConnectionContext& context_;
  Socket socket_;
  int descriptor_;
  Executor executor_;
  std::string address_;
  Conversation conversation_;
  Timer watch_timer_;
  std::unique_ptr<TlsStream> tls_;
  std::optional<WaitingRoom::Ticket> ticket_;  // Until log-in.

  // One timer serves both times. It is moved only to ring sooner, so a busy client rarely moves it.
  Timer alarm_;
  TimePoint alarm_time_ = kNever;
  TimePoint deadline_ = kNever;   // For log-in, or for an idle session's next message.
  TimePoint doze_time_ = kNever;  // When the read under way gives up its buffers.

  Timer change_timer_;
  bool is_woken_ = false;
  TimePoint next_hangup_check_;

  std::optional<SqlError> farewell_;  // Set by Stop.
  std::string backlog_;  // What a cancelled statement left unsent, ready for the socket.
  bool broken_ = false;  // A message was cut short, so nothing more can be sent.
};

}  // namespace freshet
