// The server's end of HTTP/1.1 and HTTP/2, as filters on bytes. They touch no socket.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace freshet::http {

inline constexpr size_t kMaxHeadBytes = size_t{16} << 10;
inline constexpr uint32_t kMaxOpenStreams = 100;  // Of one HTTP/2 connection.

// About the most of one body that waits to be released, and of output that is made ahead.
inline constexpr size_t kWindowBytes = size_t{64} << 10;

inline constexpr std::string_view kHttp2Preface = "PRI * HTTP/2.0\r\n";

enum class StreamId : int64_t {};

enum class Status : uint16_t {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kNotAcceptable = 406,
  kRequestTimeout = 408,
  kContentTooLarge = 413,
  kTooManyRequests = 429,
  kHeadTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
};

using Fields = std::vector<std::pair<std::string, std::string>>;  // Names are in lower case.

struct RequestHead {
  std::optional<std::string_view> Find(std::string_view name) const {
    for (const auto& [own_name, value] : fields) {
      if (own_name == name) return value;
    }
    return std::nullopt;
  }
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }

  std::string method;
  std::string target;
  Fields fields;                // HTTP/2's :authority is "host".
  std::optional<Status> fault;  // Set if it could not be read, and can only be refused.
};

struct ResponseHead {
  Status status = Status::kOk;
  std::string_view content_type;  // A literal, or empty for none.
  Fields fields;

  // Each line is a chunk or a frame of its own, for clients that take one of those for one item.
  bool frames_lines = false;
};

// Is called from within Receive, and must neither throw nor call the protocol.
class RequestListener {
 public:
  virtual ~RequestListener() = default;

  virtual void OnRequest(StreamId stream, RequestHead head) = 0;
  virtual void OnBody(StreamId stream, std::string_view bytes) = 0;
  virtual void OnBodyEnd(StreamId stream) = 0;
  virtual void OnReset(StreamId stream) = 0;  // No response can reach the client.
};

// A stream's response may begin before its request has ended. Once the response has ended or the
// stream is reset, the listener hears no more of it, and calls for it do nothing.
class ServerProtocol {
 public:
  virtual ~ServerProtocol() = default;

  // Returns how many bytes it took. Offer the rest again after more has come or been released, or a
  // response has ended.
  virtual size_t Receive(std::string_view bytes) = 0;

  // Lets the client send so much more of its body.
  virtual void Release(StreamId stream, size_t bytes) = 0;

  // These give the body, in one piece or in several.
  virtual void Respond(StreamId stream, const ResponseHead& head, std::string_view body,
                       bool is_last) = 0;
  virtual void Continue(StreamId stream, std::string_view body, bool is_last) = 0;

  // Whether some of what it was given waits for the client's leave to send it.
  virtual bool IsHeldBack(StreamId stream) const = 0;

  // Adds to the output what is due. Call it again if that reaches kWindowBytes.
  virtual void Flush() = 0;

  // Whether the connection is to be closed once the output is sent.
  virtual bool is_over() const = 0;
};

// The arguments outlive the result, which appends to `output`.
std::unique_ptr<ServerProtocol> MakeHttp1Server(RequestListener& listener, std::string& output);
std::unique_ptr<ServerProtocol> MakeHttp2Server(RequestListener& listener, std::string& output);

}  // namespace freshet::http
