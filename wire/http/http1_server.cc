#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <iterator>
#include <limits>

#include "wire/http/server_protocol.h"

namespace freshet::http {
namespace {

namespace beast = boost::beast;
using BeastText = beast::string_view;
using beast::error_code;

// One request at a time. The next is read when its response has ended.
class Http1Server final : public ServerProtocol {
 public:
  Http1Server(RequestListener& listener, std::string& output)
      : listener_(listener), output_(output) {}

  size_t Receive(std::string_view bytes) override {
    size_t taken = 0;
    while (taken < bytes.size() && WantsInput()) {
      if (!request_) request_.emplace(*this);
      error_code error;
      taken += request_->put(boost::asio::buffer(bytes.substr(taken)), error);
      const bool is_stuck = bytes.size() - taken > kMaxHeadBytes;
      if (error == beast::http::error::need_more && !is_stuck) break;
      if (error) Refuse(error);
      MoveOnIfDone();
    }
    return taken;
  }

  void Release(StreamId stream, size_t bytes) override {
    if (IsOpen(stream)) request_->held_bytes -= bytes;
  }

  void Respond(StreamId stream, const ResponseHead& head, std::string_view body,
               bool is_last) override {
    if (!IsOpen(stream)) return;
    Request& request = *request_;
    request.frames_lines = head.frames_lines;
    request.is_chunked = (!is_last || head.frames_lines) && !request.is_old;
    if ((!is_last && request.is_old) || head.status == Status::kContentTooLarge)
      request.is_last = true;

    const auto code = static_cast<unsigned>(head.status);
    const BeastText reason = beast::http::obsolete_reason(beast::http::int_to_status(code));
    fmt::format_to(std::back_inserter(output_), "HTTP/1.1 {} {}\r\n", code,
                   std::string_view(reason.data(), reason.size()));
    if (!head.content_type.empty()) WriteField("Content-Type", head.content_type);
    for (const auto& [name, value] : head.fields) WriteField(name, value);
    if (is_last && !request.is_chunked) WriteField("Content-Length", std::to_string(body.size()));
    if (request.is_chunked) WriteField("Transfer-Encoding", "chunked");
    if (request.is_last || request.is_old)
      WriteField("Connection", request.is_last ? "close" : "keep-alive");
    output_ += "\r\n";
    Continue(stream, body, is_last);
  }

  void Continue(StreamId stream, std::string_view body, bool is_last) override {
    if (!IsOpen(stream)) return;
    if (request_->wants_body) WriteBody(body, is_last);
    request_->is_answered = is_last;
    MoveOnIfDone();
  }

  bool IsHeldBack(StreamId /*stream*/) const override { return false; }
  void Flush() override {}
  bool is_over() const override { return is_over_; }

 private:
  struct Request final : beast::http::basic_parser</*isRequest=*/true> {
    explicit Request(Http1Server& owner) : server(owner), id(StreamId{++owner.requests_}) {
      eager(true);
      header_limit(kMaxHeadBytes);
      body_limit(std::numeric_limits<uint64_t>::max());
    }

    void on_request_impl(beast::http::verb verb, BeastText method, BeastText target, int version,
                         error_code& /*error*/) override {
      head.method.assign(method.data(), method.size());
      head.target.assign(target.data(), target.size());
      is_old = version < 11;
      wants_body = verb != beast::http::verb::head;
    }

    void on_field_impl(beast::http::field /*field*/, BeastText name, BeastText value,
                       error_code& error) override {
      head_bytes += name.size() + value.size() + sizeof ": \r\n";
      if (head_bytes > kMaxHeadBytes) error = beast::http::error::header_limit;
      auto& field = head.fields.emplace_back(std::string(name.data(), name.size()),
                                             std::string(value.data(), value.size()));
      absl::AsciiStrToLower(&field.first);
    }

    void on_header_impl(error_code& error) override {
      // A proxy might see the body end elsewhere.
      if (head.Find("transfer-encoding") && !chunked()) {
        error = beast::http::error::bad_transfer_encoding;
        return;
      }
      is_last = !keep_alive();
      if (!is_old &&
          absl::EqualsIgnoreCase(std::string(head.Find("expect").value_or("")), "100-continue"))
        server.output_ += "HTTP/1.1 100 Continue\r\n\r\n";
      Announce();
    }

    size_t on_body_impl(BeastText body, error_code& /*error*/) override {
      if (!is_answered) {
        held_bytes += body.size();
        server.listener_.OnBody(id, {body.data(), body.size()});
      }
      return body.size();
    }

    size_t on_chunk_body_impl(uint64_t /*left*/, BeastText body, error_code& error) override {
      return on_body_impl(body, error);
    }

    void on_finish_impl(error_code& /*error*/) override {
      if (!is_answered) server.listener_.OnBodyEnd(id);
    }

    void on_response_impl(int /*code*/, BeastText /*reason*/, int /*version*/,
                          error_code& /*error*/) override {}
    void on_body_init_impl(const boost::optional<uint64_t>& /*length*/,
                           error_code& /*error*/) override {}
    void on_chunk_header_impl(uint64_t /*size*/, BeastText /*extensions*/,
                              error_code& /*error*/) override {}

    void Announce() {
      is_announced = true;
      server.listener_.OnRequest(id, std::move(head));
    }

    Http1Server& server;
    StreamId id;
    RequestHead head;
    size_t head_bytes = 0;
    size_t held_bytes = 0;
    bool is_old = false;   // HTTP/1.0, which has no chunks.
    bool is_last = false;  // Of its connection.
    bool wants_body = true;
    bool is_malformed = false;
    bool is_announced = false;
    bool frames_lines = false;
    bool is_chunked = false;   // Its response.
    bool is_answered = false;  // What is left of its body is then dropped.
  };

  bool IsOpen(StreamId stream) const {
    return !is_over_ && request_ && request_->id == stream && !request_->is_answered;
  }

  bool WantsInput() const {
    if (is_over_ || !request_) return !is_over_;
    if (request_->is_malformed || request_->is_done()) return false;
    return request_->is_answered || request_->held_bytes < kWindowBytes;
  }

  void Refuse(const error_code& error) {
    Request& request = *request_;
    request.is_malformed = request.is_last = true;
    if (request.is_announced) {
      is_over_ = true;
      if (!request.is_answered) listener_.OnReset(request.id);
      return;
    }
    const bool is_long =
        error == beast::http::error::header_limit || error == beast::http::error::need_more;
    request.head.fault = is_long ? Status::kHeadTooLarge : Status::kBadRequest;
    request.Announce();
  }

  void MoveOnIfDone() {
    if (!request_->is_answered) return;
    is_over_ = request_->is_last;
    if (request_->is_done()) request_.reset();
  }

  void WriteField(std::string_view name, std::string_view value) {
    output_.append(name).append(": ").append(value).append("\r\n");
  }

  void WriteBody(std::string_view body, bool is_last) {
    if (!request_->is_chunked) {
      output_ += body;
      return;
    }
    while (!body.empty()) {
      const size_t line_end = request_->frames_lines ? body.find('\n') : std::string_view::npos;
      const size_t size = line_end == std::string_view::npos ? body.size() : line_end + 1;
      fmt::format_to(std::back_inserter(output_), "{:x}\r\n{}\r\n", size, body.substr(0, size));
      body.remove_prefix(size);
    }
    if (is_last) output_ += "0\r\n\r\n";
  }

  RequestListener& listener_;
  std::string& output_;
  int64_t requests_ = 0;
  std::optional<Request> request_;
  bool is_over_ = false;
};

}  // namespace

std::unique_ptr<ServerProtocol> MakeHttp1Server(RequestListener& listener, std::string& output) {
  return std::make_unique<Http1Server>(listener, output);
}

}  // namespace freshet::http
