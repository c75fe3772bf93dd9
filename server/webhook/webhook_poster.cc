#include "server/webhook/webhook_poster.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace freshet {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstRetryPause{100};
constexpr milliseconds kLongestRetryPause{5000};
constexpr std::chrono::hours kLongestRetryAfter{1};
constexpr milliseconds kPauseSlice{50};

// Bad Request, Content Too Large and Unprocessable Content. Any other would meet every row alike.
bool BlamesContent(long status) { return status == 400 || status == 413 || status == 422; }

std::string StatusOfWebhook(long status) {
  return fmt::format("the webhook answered with status {}", status);
}

SqlError WebhookOutage(const HttpResponse& response) {
  if (!response.failure.empty())
    return {SqlState::kConnectionFailure, "could not reach the webhook: " + response.failure};
  SqlError error(SqlState::kConnectionFailure, StatusOfWebhook(response.status));
  if (response.status / 100 != 3) return error;
  return std::move(error).WithHint("Redirects are not followed. Give the URL that it leads to.");
}

}  // namespace

WebhookPoster::WebhookPoster(const WebhookOptions& options, const CancelToken& cancel)
    : cancel_(cancel),
      server_(options.server),
      request_{.method = HttpMethod::kPost,
               .path = options.path,
               .headers = options.headers,
               .ca_file = options.ca_file,
               .timeout = options.timeout,
               .cuts_response = true,
               .hides_server = true} {
  request_.headers.emplace_back();
}

std::optional<std::string> WebhookPoster::Post(std::string_view body,
                                               std::string_view idempotency_key, Outages& outages) {
  request_.body = body;
  request_.headers.back() = fmt::format("Idempotency-Key: {}", idempotency_key);
  for (milliseconds pause = kFirstRetryPause;; pause = std::min(2 * pause, kLongestRetryPause)) {
    const HttpResponse response = client_.Send(server_, request_, cancel_);
    const bool is_taken = response.status / 100 == 2;
    if (is_taken || BlamesContent(response.status)) {
      outages.End();
      return is_taken ? std::nullopt : std::optional(StatusOfWebhook(response.status));
    }
    outages.Add(WebhookOutage(response));
    const auto asked =
        std::clamp<std::chrono::seconds>(response.retry_after, {}, kLongestRetryAfter);
    Pause(std::max<milliseconds>(pause, asked));
  }
}

void WebhookPoster::Pause(milliseconds duration) const {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
    cancel_.ThrowIfCancelled();
    std::this_thread::sleep_for(kPauseSlice);
  }
}

}  // namespace freshet
