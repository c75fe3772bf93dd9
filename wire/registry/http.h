// One HTTP request at a time, through libcurl. It follows no redirect and uses no proxy, so that a
// password goes only to the server that was named.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/cancel_token.h"

namespace freshet::registry {

struct HttpEndpoint {
  std::string url;  // Without a user, a password or a last slash, so it may be shown.
  std::string user;
  std::string password;
};

// Nothing unless it is an http or https URL without a query or a fragment.
std::optional<HttpEndpoint> ParseHttpEndpoint(const std::string& url);

std::string EscapePathSegment(std::string_view text);

struct HttpRequest {
  std::string path;
  std::string body;  // It is a POST if there is one.
  std::string media_type;
  std::string ca_file;
  std::chrono::milliseconds timeout{};
  size_t limit_bytes = 0;  // Of the response's body.
};

struct HttpResponse {
  std::string failure;  // Why there is no response; empty if there is one.
  long status = 0;
  std::string body;
};

// Throws only if it is cancelled.
HttpResponse SendHttp(const HttpEndpoint& server, const HttpRequest& request,
                      const CancelToken& cancel);

}  // namespace freshet::registry
