#include "server/api/http_server.h"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;

constexpr uint32_t kMaxHeaderBytes = 16 << 10;
constexpr uint64_t kMaxBodyBytes = 64 << 10;
constexpr size_t kMaxConnections = 128;

// For a request and its answer together, and so also for an idle connection.
constexpr std::chrono::seconds kExchangeTimeout{30};

// Accepting fails when descriptors have run out, and would fail again at once.
constexpr std::chrono::milliseconds kAcceptPause{100};

Response TextResponse(http::status status, std::string text) {
  Response response(status, /*version=*/11, std::move(text));
  response.set(http::field::content_type, "text/plain; charset=utf-8");
  response.prepare_payload();
  return response;
}

Response Route(const Request& request) {
  const auto path = request.target().substr(0, request.target().find('?'));
  if (path != "/healthz") return TextResponse(http::status::not_found, "not found\n");
  if (request.method() == http::verb::get || request.method() == http::verb::head)
    return TextResponse(http::status::ok, "ok\n");
  Response refusal = TextResponse(http::status::method_not_allowed, "method not allowed\n");
  refusal.set(http::field::allow, "GET, HEAD");
  return refusal;
}

Response Answer(const Request& request) {
  Response response = Route(request);
  response.version(request.version());
  response.keep_alive(request.keep_alive());
  if (request.method() == http::verb::head) response.body().clear();
  return response;
}

Response Refusal(const error_code& error) {
  http::status status = http::status::bad_request;
  if (error == http::error::header_limit) status = http::status::request_header_fields_too_large;
  if (error == http::error::body_limit) status = http::status::payload_too_large;
  Response response = TextResponse(status, error.message() + "\n");
  response.keep_alive(false);
  return response;
}

// Kept alive by its pending read or write.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, size_t& open_connections)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        open_connections_(open_connections) {
    ++open_connections_;
  }
  ~Connection() { --open_connections_; }

  void Read() {
    RestartDeadline();
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(kMaxBodyBytes);
    http::async_read(socket_, buffer_, *parser_,
                     [self = shared_from_this()](const error_code& error, size_t /*bytes*/) {
                       if (error == http::error::end_of_stream) return;
                       self->Write(error ? Refusal(error) : Answer(self->parser_->get()));
                     });
  }

 private:
  void Write(Response response) {
    response_ = std::move(response);
    http::async_write(socket_, response_,
                      [self = shared_from_this()](const error_code& error, size_t /*bytes*/) {
                        if (!error && self->response_.keep_alive()) self->Read();
                      });
  }

  void RestartDeadline() {
    deadline_.expires_after(kExchangeTimeout);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      const std::shared_ptr<Connection> self = weak.lock();
      if (self && !error) self->socket_.close(error);
    });
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  size_t& open_connections_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  Response response_;
};

tcp::acceptor Listen(asio::io_context& context, const std::string& host, uint16_t port) {
  try {
    const tcp::endpoint endpoint(asio::ip::make_address(host), port);
    if (endpoint.address().is_loopback()) return {context, endpoint};
  } catch (const boost::system::system_error& error) {
    throw SqlError(SqlState::kIoError, fmt::format("could not listen for HTTP on {}:{}: {}", host,
                                                   port, error.code().message()));
  }
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("cannot listen for HTTP on {}, which is not a loopback address", host));
}

}  // namespace

struct HttpServer::Impl {
  Impl(const std::string& host, uint16_t wanted_port)
      : acceptor(Listen(context, host, wanted_port)), port(acceptor.local_endpoint().port()) {
    Accept();
    thread = std::jthread([this] { context.run(); });
  }
  ~Impl() { context.stop(); }

  void Accept() {
    acceptor.async_accept([this](const error_code& error, tcp::socket socket) {
      if (error) {
        pause.expires_after(kAcceptPause);
        pause.async_wait([this](const error_code& /*error*/) { Accept(); });
        return;
      }
      if (open_connections < kMaxConnections)
        std::make_shared<Connection>(std::move(socket), open_connections)->Read();
      Accept();
    });
  }

  size_t open_connections = 0;  // First, since connections last until the context is destroyed.
  asio::io_context context{/*concurrency_hint=*/1};
  tcp::acceptor acceptor;
  uint16_t port;
  asio::steady_timer pause{context};
  std::jthread thread;
};

HttpServer::HttpServer(const std::string& host, uint16_t port)
    : impl_(std::make_unique<Impl>(host, port)) {}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return impl_->port; }

}  // namespace freshet
