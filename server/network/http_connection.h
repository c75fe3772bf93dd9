// One HTTP client's socket: it carries bytes to and from the protocol that the first of them show,
// and runs each request when it has something to do and its client has room for the result.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/api/http_call.h"
#include "server/network/listener.h"
#include "server/network/tls.h"
#include "wire/http/server_protocol.h"

namespace freshet {

// What all the HTTP connections of a server share. It outlives them.
struct HttpContext {
  const Services& services;
  const HttpRoutes& routes;
  BasicLogin& login;
  ElasticPool& pool;
  WaitingRoom& waiting_room;
  const TlsIdentity* tls;                // Null if there is none.
  std::atomic<size_t> busy_threads = 0;  // Of the pool.
};

// It belongs to its I/O thread, but for the call of a stream that is away on the pool.
class HttpConnection final : public AcceptedConnection,
                             public std::enable_shared_from_this<HttpConnection>,
                             private http::RequestListener {
 public:
  HttpConnection(Socket socket, ClientInfo client, HttpContext& context);
  ~HttpConnection() override;

  void EnterWaitingRoom() override;
  Task<void> Serve() override;
  void Stop(SqlError reason) override;

 private:
  using TimePoint = std::chrono::steady_clock::time_point;
  using Step = HttpCall::Step;
  static constexpr TimePoint kNever = TimePoint::max();

  struct Stream {
    Stream(HttpCaller& caller, http::RequestHead head) : call(caller, std::move(head)) {}

    HttpCall call;
    Step step = Step::kHasMore;  // What it last said.
    TimePoint wake_time = kNever;
    std::string received;  // Of its body, since it last ran.
    bool has_all_body = false;
    bool has_run = false;
    bool is_away = false;
    bool is_given_up = false;
  };

  void OnRequest(http::StreamId id, http::RequestHead head) override;
  void OnBody(http::StreamId id, std::string_view bytes) override;
  void OnBodyEnd(http::StreamId id) override;
  void OnReset(http::StreamId id) override;

  void Pump();
  void PumpSoon();
  bool Turn();
  void Parse();
  bool IsDue(http::StreamId id, Stream& stream, TimePoint now) const;
  void Run(http::StreamId id, Stream& stream);
  void RunOnPool(http::StreamId id, Stream& stream);
  void Deliver(http::StreamId id, Stream& stream);
  static void GiveUp(Stream& stream, Interrupter::Cause cause);

  void Read();
  void Receive(std::string_view bytes);
  void Send();
  void AwaitRoom();
  void Linger();
  void Close(Interrupter::Cause cause = Interrupter::Cause::kRequest);

  void StopFromAnyThread(SqlError reason);
  void LeaveWaitingRoom();
  void PlanAlarm();
  void OnAlarm();

  HttpContext& context_;
  Socket socket_;
  Executor executor_;
  std::optional<WaitingRoom::Ticket> ticket_;  // Until log-in.
  std::atomic<bool> is_pump_posted_ = false;
  HttpCaller caller_;
  std::map<http::StreamId, Stream> streams_;

  std::array<char, size_t{16} << 10> read_buffer_;
  std::string input_;
  std::string output_;
  std::string backlog_;  // Ready for the socket, which has no room for it.
  std::unique_ptr<TlsStream> tls_;
  std::unique_ptr<http::ServerProtocol> protocol_;
  bool has_heard_ = false;
  bool is_reading_ = false;
  bool is_lingering_ = false;

  Timer end_;    // Serve waits for it.
  Timer alarm_;  // It is moved only to ring sooner, so a busy client rarely moves it.
  TimePoint alarm_time_ = kNever;
  TimePoint idle_deadline_ = kNever;  // It counts while there is no stream.
};

}  // namespace freshet
