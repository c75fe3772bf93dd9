#include "server/webhook/webhook_options.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "server/connectors/options.h"
#include "sql/types/secrets.h"

namespace freshet {
namespace {

constexpr int64_t kMaxBatchSize = 10'000;
constexpr int64_t kMaxTimeoutSeconds = 600;
constexpr size_t kMaxUrlOrHeaderBytes = 8192;

// They frame or route the request, or are ours.
constexpr std::array<std::string_view, 8> kReservedHeaders = {
    "connection", "content-length", "expect",           "host", "idempotency-key",
    "te",         "upgrade",        "transfer-encoding"};

SqlError InvalidSecretValue(std::string_view option) {
  return InvalidOption(fmt::format("invalid value for option \"{}\"", option));
}

void ReadUrl(const std::string& url, WebhookOptions& parsed) {
  constexpr std::string_view kAfterScheme = "://";
  const size_t scheme_end = url.find(kAfterScheme);
  const auto is_allowed = [](char letter) { return absl::ascii_isgraph(letter) && letter != '#'; };
  if (scheme_end != std::string::npos && url.size() <= kMaxUrlOrHeaderBytes &&
      std::ranges::all_of(url, is_allowed)) {
    const size_t path =
        std::min(url.find_first_of("/?", scheme_end + kAfterScheme.size()), url.size());
    if (const std::optional<HttpEndpoint> server = ParseHttpEndpoint(url.substr(0, path))) {
      parsed.server = *server;
      parsed.path = url.substr(path);
      if (!parsed.path.starts_with('/')) parsed.path.insert(0, "/");
      return;
    }
  }
  throw InvalidSecretValue("url").WithHint(
      fmt::format("Give an http or https URL of at most {} bytes, with %-escapes for spaces, line "
                  "breaks, \"#\" and all but ASCII.",
                  kMaxUrlOrHeaderBytes));
}

bool IsHeaderLetter(char letter) {
  return absl::ascii_isalnum(letter) ||
         std::string_view("!#$%&'*+-.^_`|~").find(letter) != std::string_view::npos;
}

std::string HeaderLine(std::string_view option, std::string_view value) {
  const std::string_view name = option.substr(kHeaderOptionPrefix.size());
  if (name.empty() || !std::ranges::all_of(name, IsHeaderLetter)) {
    throw InvalidOption("invalid name of a header")
        .WithHint("It is made of letters, digits and hyphens, as in 'header.x-api-key' = 'value'.");
  }
  if (std::ranges::count(kReservedHeaders, name) > 0)
    throw InvalidOption(fmt::format("cannot set header \"{}\"", name));
  const auto is_control = [](char letter) { return absl::ascii_iscntrl(letter); };
  if (value.find_first_not_of(' ') == std::string_view::npos ||
      value.size() > kMaxUrlOrHeaderBytes || std::ranges::any_of(value, is_control)) {
    throw InvalidSecretValue(option).WithHint(
        fmt::format("A header has 1 to {} bytes, and no line break or other control character.",
                    kMaxUrlOrHeaderBytes));
  }
  return fmt::format("{}: {}", name, value);
}

}  // namespace

WebhookOptions::WebhookOptions(const Relation& sink) {
  if (sink.feed.kind != FeedKind::kRowSink) {
    throw SqlError(SqlState::kFeatureNotSupported, "FORMAT on a webhook sink is not supported")
        .WithHint("Leave it out: a webhook is sent JSON.");
  }
  Options options;
  for (const auto& [name, value] : sink.options) {
    if (name.starts_with(kHeaderOptionPrefix)) {
      headers.push_back(HeaderLine(name, value));
    } else {
      options[name] = value;
    }
  }
  if (!sink.options.contains("header.content-type"))
    headers.emplace_back("Content-Type: application/json");
  headers.emplace_back("Expect:");  // Keeps libcurl from waiting for a 100 Continue.

  const std::vector<std::string> known = {"connector", "url",           "batch.size",
                                          "body",      "ssl.root.cert", "timeout.seconds"};
  RefuseUnknownOptions(options, known);
  ReadUrl(RequiredOption(options, "url"), *this);
  ca_file = TextOption(options, "ssl.root.cert").value_or("");
  if (const auto seconds = IntegerOption(options, "timeout.seconds", 1, kMaxTimeoutSeconds))
    timeout = std::chrono::seconds(*seconds);
  if (const auto size = IntegerOption(options, "batch.size", 1, kMaxBatchSize)) batch_size = *size;

  sends_bare_rows =
      ChoiceOption<bool>(options, "body", {{"changes", false}, {"row", true}}).value_or(false);
  if (!sends_bare_rows) return;
  if (options.contains("batch.size"))
    throw InvalidOption("cannot set \"batch.size\" with body = 'row'");
  if (sink.feed.mode != SinkMode::kAppend) {
    throw InvalidOption("body = 'row' needs an append-only sink")
        .WithHint("To send only the rows that are added, set force_append_only = 'true'.");
  }
  batch_size = 1;
}

}  // namespace freshet
