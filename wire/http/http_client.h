// One HTTP request at a time, through libcurl. It follows no redirect and uses no proxy, so that a
// password goes only to the server that was named.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/types/cancel_token.h"

namespace freshet {

struct HttpEndpoint {
  std::string url;  // Without a user, a password or a last slash, so it may be shown.
  std::string user;
  std::string password;
};

// Nothing unless it is an http or https URL without a query or a fragment.
std::optional<HttpEndpoint> ParseHttpEndpoint(const std::string& url);

std::string EscapePathSegment(std::string_view text);

enum class HttpMethod { kGet, kPost, kPut, kDelete };

struct HttpRequest {
  HttpMethod method = HttpMethod::kGet;
  std::string path;                  // Escaped, and with the query if there is one.
  std::vector<std::string> headers;  // "Name: value". One with a line break fails the request.
  std::string_view body;             // Of kPost and kPut.
  std::string ca_file;

  // If set, the user and the password are the keys of an AWS Signature Version 4 for this scope, as
  // in "aws:amz:us-east-1:s3".
  std::string signature_scope;

  std::chrono::milliseconds timeout{};
  size_t limit_bytes = 0;      // Of the response's body.
  bool cuts_response = false;  // A longer body loses its end, instead of failing the request.
  bool hides_server = false;   // A failure then names neither its host nor its address.
};

struct HttpResponse {
  std::string failure;  // Why there is no response; empty if there is one.
  long status = 0;
  std::string body;
  std::chrono::seconds retry_after{0};  // From now, by that header.
};

// Keeps its connections open between requests. For one thread at a time.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  // Throws only if it is cancelled.
  HttpResponse Send(const HttpEndpoint& server, const HttpRequest& request,
                    const CancelToken& cancel);

 private:
  struct Connections;
  std::unique_ptr<Connections> connections_;
};

}  // namespace freshet
