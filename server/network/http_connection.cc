#include "server/network/http_connection.h"

#include <poll.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <utility>

#include "server/coordinator/coordinator.h"

namespace freshet {
namespace {

using boost::system::error_code;
using std::chrono::steady_clock;

constexpr char kTlsHandshakeByte = 0x16;
constexpr std::string_view kAlpnProtocols = "\x02h2\x08http/1.1";

constexpr std::chrono::seconds kStrangerTimeout{30};
constexpr std::chrono::minutes kIdleHttpTimeout{10};

// Closing with unread input would reset the connection, and the client might lose the response.
constexpr std::chrono::seconds kLingerTime{2};

// For a running statement's deadline, a thread that was not to be had, and a client that has gone
// while it is not being read.
constexpr std::chrono::milliseconds kHttpWatchInterval{100};

// Further requests that need one wait their turn.
constexpr size_t kMaxHttpThreads = 500;

HttpCall::Step AdvanceOrGiveUp(HttpCall& call, bool is_given_up, Patience patience) {
  return is_given_up ? call.GiveUp(patience) : call.Advance(patience);
}

}  // namespace

HttpConnection::HttpConnection(Socket socket, ClientInfo client, HttpContext& context)
    : context_(context),
      socket_(std::move(socket)),
      executor_(socket_.get_executor()),
      caller_{context.services, context.routes, context.login,
              HttpPeer{std::move(client), [this] { PumpSoon(); },
                       [this](SqlError reason) { StopFromAnyThread(std::move(reason)); }}},
      end_(executor_, kNever),
      alarm_(executor_) {}

HttpConnection::~HttpConnection() { LeaveWaitingRoom(); }

void HttpConnection::EnterWaitingRoom() {
  ticket_ = context_.waiting_room.Enter(caller_.peer.client.client.address, steady_clock::now(),
                                        [this] { StopFromAnyThread(AdminShutdown()); });
}

void HttpConnection::LeaveWaitingRoom() {
  if (ticket_) context_.waiting_room.Leave(*ticket_);
  ticket_.reset();
}

Task<void> HttpConnection::Serve() {
  if (socket_.is_open()) PrepareSocket(socket_);
  idle_deadline_ = steady_clock::now() + kStrangerTimeout;
  Pump();
  error_code cancelled;
  co_await end_.async_wait(Into(cancelled));
  alarm_.cancel();
  caller_.idle_sessions.clear();
}

// A response that is cut short says as much as its protocol can.
void HttpConnection::Stop(SqlError /*reason*/) {
  Close(Interrupter::Cause::kTermination);
  Pump();
}

// The callers of these two hold mutexes that the destructor, or that of a session, takes.
void HttpConnection::StopFromAnyThread(SqlError reason) {
  asio::post(executor_, [weak = weak_from_this(), reason = std::move(reason)] {
    if (const std::shared_ptr<HttpConnection> self = weak.lock()) self->Stop(reason);
  });
}

void HttpConnection::PumpSoon() {
  if (is_pump_posted_.exchange(true)) return;
  asio::post(executor_, [weak = weak_from_this()] {
    if (const std::shared_ptr<HttpConnection> self = weak.lock()) {
      self->is_pump_posted_ = false;
      self->Pump();
    }
  });
}

void HttpConnection::OnRequest(http::StreamId id, http::RequestHead head) {
  streams_.try_emplace(id, caller_, std::move(head));
}

void HttpConnection::OnBody(http::StreamId id, std::string_view bytes) {
  if (const auto found = streams_.find(id); found != streams_.end())
    found->second.received += bytes;
}

void HttpConnection::OnBodyEnd(http::StreamId id) {
  if (const auto found = streams_.find(id); found != streams_.end())
    found->second.has_all_body = true;
}

void HttpConnection::OnReset(http::StreamId id) {
  const auto found = streams_.find(id);
  if (found == streams_.end()) return;
  if (found->second.has_run) return GiveUp(found->second, Interrupter::Cause::kRequest);
  streams_.erase(found);
}

void HttpConnection::GiveUp(Stream& stream, Interrupter::Cause cause) {
  stream.is_given_up = true;
  stream.call.Interrupt(cause);
}

// Every event ends here. It does one turn, so that no client keeps the thread to itself.
void HttpConnection::Pump() {
  try {
    if (Turn()) PumpSoon();
  } catch (...) {
    spdlog::warn("could not serve an HTTP client: {}",
                 ToSqlError(std::current_exception()).message());
    Close();
    PumpSoon();
  }
  if (socket_.is_open() || !streams_.empty()) return PlanAlarm();
  end_.expires_at(TimePoint::min());
}

// True if another is due at once.
bool HttpConnection::Turn() {
  Parse();
  const TimePoint now = steady_clock::now();
  bool has_more = false;
  for (auto next = streams_.begin(); next != streams_.end();) {
    const auto current = next++;
    auto& [id, stream] = *current;
    if (IsDue(id, stream, now)) Run(id, stream);
    if (stream.is_away || stream.step != Step::kDone) continue;
    streams_.erase(current);
    idle_deadline_ = now + (caller_.idle_sessions.empty() ? kStrangerTimeout : kIdleHttpTimeout);
    has_more = !input_.empty();
  }
  if (caller_.has_logged_in) LeaveWaitingRoom();
  if (!socket_.is_open()) return false;

  Send();
  if (protocol_ && protocol_->is_over() && backlog_.empty()) Linger();
  Read();
  return has_more || std::ranges::any_of(streams_, [&](auto& entry) {
           return entry.second.step != Step::kNeedsThread && IsDue(entry.first, entry.second, now);
         });
}

void HttpConnection::Parse() {
  if (input_.empty() || !backlog_.empty() || !socket_.is_open()) return;
  if (protocol_ == nullptr) {
    const bool is_http2 = input_.starts_with(http::kHttp2Preface);
    if (!is_http2 && http::kHttp2Preface.starts_with(input_)) return;
    protocol_ = (is_http2 ? http::MakeHttp2Server : http::MakeHttp1Server)(*this, output_);
  }
  input_.erase(0, protocol_->Receive(input_));
  // Those that the client has reset no longer count against its limit, but may still be running.
  if (streams_.size() > 2 * http::kMaxOpenStreams) Close();
}

bool HttpConnection::IsDue(http::StreamId id, Stream& stream, TimePoint now) const {
  if (stream.is_away || stream.step == Step::kDone) return false;
  if (stream.is_given_up || stream.step == Step::kNeedsThread) return true;
  if (stream.call.TakeWake() || now >= stream.wake_time) stream.step = Step::kHasMore;
  if (!backlog_.empty() || protocol_->IsHeldBack(id)) return false;
  const bool has_news = !stream.received.empty() || stream.has_all_body;
  return stream.step == Step::kHasMore || (stream.step == Step::kNeedsBody && has_news);
}

void HttpConnection::Run(http::StreamId id, Stream& stream) {
  HttpExchange& exchange = stream.call.exchange();
  if (stream.has_run) stream.call.CheckDeadline();
  stream.has_run = true;
  // A handler with more to say takes no more of its body, which holds back a client that never
  // reads.
  if (stream.step == Step::kNeedsBody || exchange.body.size() < http::kWindowBytes) {
    exchange.body += stream.received;
    exchange.has_whole_body = stream.has_all_body;
    protocol_->Release(id, stream.received.size());
    if (!input_.empty()) PumpSoon();
    stream.received.clear();
  }
  if (stream.step != Step::kNeedsThread) {
    stream.step = AdvanceOrGiveUp(stream.call, stream.is_given_up, Patience::kNone);
    Deliver(id, stream);
  }
  if (stream.step == Step::kNeedsThread) RunOnPool(id, stream);
}

// If there is no thread to be had, the alarm brings another try.
void HttpConnection::RunOnPool(http::StreamId id, Stream& stream) {
  if (context_.busy_threads >= kMaxHttpThreads) return;
  const auto come_back = [this, id, &stream](Step step) {
    --context_.busy_threads;
    stream.is_away = false;
    stream.step = step;
    Deliver(id, stream);
    Pump();
  };
  try {
    context_.pool.Run([&stream, come_back, is_given_up = stream.is_given_up, executor = executor_] {
      const Step step = AdvanceOrGiveUp(stream.call, is_given_up, Patience::kMayWait);
      asio::post(executor, [come_back, step] { come_back(step); });
    });
  } catch (const SqlError&) {
    return;
  }
  ++context_.busy_threads;
  stream.is_away = true;
}

void HttpConnection::Deliver(http::StreamId id, Stream& stream) {
  HttpExchange& exchange = stream.call.exchange();
  const bool is_last = stream.step == Step::kDone;
  const bool waits = stream.step == Step::kWaits || stream.step == Step::kNeedsBody;
  stream.wake_time = waits ? stream.call.wake_time() : kNever;
  if (stream.is_given_up) return;
  if (exchange.has_begun) {
    if (is_last || !exchange.output.empty()) protocol_->Continue(id, exchange.output, is_last);
  } else if (is_last || !exchange.response.content_type.empty()) {
    exchange.has_begun = true;
    protocol_->Respond(id, exchange.response, exchange.output, is_last);
  }
  exchange.output.clear();
}

void HttpConnection::Read() {
  if (is_reading_ || input_.size() >= http::kWindowBytes || !socket_.is_open()) return;
  is_reading_ = true;
  socket_.async_read_some(asio::buffer(read_buffer_),
                          [self = shared_from_this()](const error_code& error, size_t size) {
                            self->is_reading_ = false;
                            if (error) {
                              self->Close();
                            } else if (!self->is_lingering_) {
                              self->Receive({self->read_buffer_.data(), size});
                            }
                            self->Pump();
                          });
}

void HttpConnection::Receive(std::string_view bytes) {
  const bool is_first = !std::exchange(has_heard_, true);
  if (is_first && bytes.starts_with(kTlsHandshakeByte) && context_.tls != nullptr)
    tls_ = std::make_unique<TlsStream>(*context_.tls, kAlpnProtocols);
  if (tls_ == nullptr) {
    input_ += bytes;
    return;
  }
  if (!tls_->Decrypt(bytes, input_)) {
    Send();  // Its alert.
    return Close();
  }
  std::optional<Encryption>& encryption = caller_.peer.client.encryption;
  if (tls_->is_established() && !encryption) encryption = tls_->Describe();
}

void HttpConnection::Send() {
  for (bool is_full = true; is_full && backlog_.empty() && socket_.is_open();) {
    if (protocol_) protocol_->Flush();
    is_full = output_.size() >= http::kWindowBytes;
    if (tls_) tls_->Encrypt(output_);
    const std::string_view bytes = tls_ ? tls_->output() : output_;
    if (bytes.empty()) return;
    error_code error;
    backlog_ = bytes.substr(socket_.write_some(asio::buffer(bytes), error));
    output_.clear();
    if (is_full) output_.shrink_to_fit();
    if (tls_) tls_->ClearOutput();
    if (!backlog_.empty()) AwaitRoom();
  }
}

void HttpConnection::AwaitRoom() {
  asio::async_write(socket_, asio::buffer(backlog_),
                    [self = shared_from_this()](const error_code& error, size_t /*size*/) {
                      std::string().swap(self->backlog_);
                      if (error) self->Close();
                      self->Pump();
                    });
}

void HttpConnection::Linger() {
  if (std::exchange(is_lingering_, true)) return;
  for (auto& [id, stream] : streams_) GiveUp(stream, Interrupter::Cause::kRequest);
  if (tls_) tls_->Close();
  Send();
  error_code ignored;
  socket_.shutdown(Socket::shutdown_send, ignored);
  input_.clear();
  idle_deadline_ = steady_clock::now() + kLingerTime;
}

void HttpConnection::Close(Interrupter::Cause cause) {
  for (auto& [id, stream] : streams_) GiveUp(stream, cause);
  error_code ignored;
  socket_.close(ignored);
}

void HttpConnection::PlanAlarm() {
  TimePoint time = streams_.empty() ? idle_deadline_ : kNever;
  bool must_watch = socket_.is_open() && !is_reading_;
  for (const auto& [id, stream] : streams_) {
    must_watch = must_watch || stream.step == Step::kNeedsThread;
    if (stream.step != Step::kHasMore) time = std::min(time, stream.wake_time);
  }
  if (must_watch) time = std::min(time, steady_clock::now() + kHttpWatchInterval);
  if (time >= alarm_time_) return;
  alarm_time_ = time;
  alarm_.expires_at(time);
  alarm_.async_wait([weak = weak_from_this()](const error_code& cancelled) {
    if (const std::shared_ptr<HttpConnection> self = weak.lock(); self && !cancelled)
      self->OnAlarm();
  });
}

void HttpConnection::OnAlarm() {
  alarm_time_ = kNever;
  for (auto& [id, stream] : streams_) stream.call.CheckDeadline();
  pollfd watched{.fd = socket_.native_handle(), .events = POLLRDHUP};
  const bool has_gone = !is_reading_ && poll(&watched, 1, /*timeout=*/0) > 0;
  if (has_gone || (streams_.empty() && steady_clock::now() >= idle_deadline_)) Close();
  Pump();
}

}  // namespace freshet
