// Sends one request to a webhook until it is taken or rejected.
//
// An outage is waited out here. Starting the transaction again would repeat its earlier requests,
// and so never get past a receiver's rate limit.
//
// No error has a part of the URL, or of an answer, which may quote the URL or a header.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/connectors/sink.h"
#include "server/webhook/webhook_options.h"

namespace freshet {

class WebhookPoster {
 public:
  WebhookPoster(const WebhookOptions& options, const CancelToken& cancel);  // `cancel` outlives it.

  // Returns the cause if the receiver rejects the body for what it holds.
  std::optional<std::string> Post(std::string_view body, std::string_view idempotency_key,
                                  Outages& outages);

 private:
  void Pause(std::chrono::milliseconds duration) const;

  const CancelToken& cancel_;
  HttpEndpoint server_;
  HttpRequest request_;  // Its last header is the Idempotency-Key.
  HttpClient client_;
};

}  // namespace freshet
