#include "server/lake/lake_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "server/connectors/options.h"
#include "sql/types/datetime_text.h"

namespace freshet {
namespace {

constexpr int64_t kDefaultCommitSeconds = 60;
constexpr int64_t kLongestCommitSeconds = 86'400;
constexpr size_t kMaxKeyPrefixBytes = 900;  // S3 takes keys of up to 1024.

std::chrono::milliseconds CommitInterval(const Options& options) {
  // RisingWave counts its checkpoints, which are a second apart.
  const std::optional<int64_t> seconds =
      IntegerOption(options, "commit_checkpoint_interval", 1, kLongestCommitSeconds);
  const std::optional<std::string> text = TextOption(options, "commit_interval");
  if (!text) return std::chrono::seconds(seconds.value_or(kDefaultCommitSeconds));
  if (seconds)
    throw InvalidOption(R"(cannot have both "commit_interval" and "commit_checkpoint_interval")");
  const Int128 millis = IntervalSpan(ParseInterval(*text)) / 1000;
  if (millis < 1 || millis > kLongestCommitSeconds * 1000) {
    throw InvalidOptionValue("commit_interval", *text)
        .WithHint("It is from '1 millisecond' to '1 day'.");
  }
  return std::chrono::milliseconds(static_cast<int64_t>(millis));
}

// Whether it can stand in a host's name or a path as it is.
bool IsPlainWord(std::string_view text) {
  return !text.empty() && absl::ascii_isalnum(text.front()) &&
         std::ranges::all_of(text, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
         });
}

// A value that is refused is not shown, since it may hold a password.
HttpEndpoint BucketEndpoint(const Options& options, const std::string& bucket,
                            const std::string& region) {
  const std::optional<std::string> given = TextOption(options, "s3.endpoint");
  std::string url = given.value_or(fmt::format("s3.{}.amazonaws.com", region));
  if (url.find("://") == std::string::npos) url.insert(0, "https://");
  std::optional<HttpEndpoint> endpoint = ParseHttpEndpoint(url);
  if (!endpoint || !endpoint->user.empty() || !endpoint->password.empty()) {
    throw InvalidOption(R"(invalid value for option "s3.endpoint")")
        .WithHint("Write it as https://host:port, without a user or a password.");
  }
  // AWS's certificates do not cover a bucket with a dot in its name.
  const bool prefers_path = given || bucket.find('.') != std::string::npos;
  if (BooleanOption(options, "s3.path.style.access").value_or(prefers_path)) {
    endpoint->url += '/' + bucket;
  } else {
    endpoint->url.insert(endpoint->url.find("://") + 3, bucket + '.');
  }
  endpoint->user = RequiredOption(options, "s3.access.key");
  endpoint->password = RequiredOption(options, "s3.secret.key");
  // It is sent in a header.
  if (!std::ranges::all_of(endpoint->user, absl::ascii_isgraph))
    throw InvalidOption(R"(invalid value for option "s3.access.key")");
  return *endpoint;
}

S3Location ReadS3Location(const Options& options, const std::string& path) {
  const std::vector<std::string> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  const auto is_dots = [](const std::string& part) { return part == "." || part == ".."; };
  if (!IsPlainWord(path.substr(0, path.find('/'))) || std::ranges::any_of(parts, is_dots) ||
      path.find("//") != std::string::npos || path.size() > kMaxKeyPrefixBytes) {
    throw InvalidOption(R"(invalid value for option "location")")
        .WithHint(fmt::format("Write it as s3://bucket/path, in {} bytes at most, and without an "
                              "empty, \".\" or \"..\" part.",
                              kMaxKeyPrefixBytes));
  }
  S3Location location{.region = TextOption(options, "s3.region").value_or("us-east-1"),
                      .session_token = TextOption(options, "s3.session.token").value_or("")};
  if (!IsPlainWord(location.region)) throw InvalidOptionValue("s3.region", location.region);
  for (size_t i = 1; i < parts.size(); ++i) location.prefix += parts[i] + '/';
  location.bucket = BucketEndpoint(options, parts[0], location.region);
  return location;
}

void RefuseOtherThanAppending(const Feed& feed) {
  if (feed.kind == FeedKind::kMessageSink) {
    throw SqlError(SqlState::kFeatureNotSupported, "a Delta Lake sink takes no FORMAT or ENCODE")
        .WithHint("It always writes Parquet. Choose with type = 'append-only' or 'changelog'.");
  }
  if (feed.mode == SinkMode::kUpsert) {
    throw SqlError(SqlState::kFeatureNotSupported, "upserts into a Delta table are not supported")
        .WithHint("With type = 'changelog', each change becomes a row.");
  }
}

}  // namespace

LakeOptions ReadLakeOptions(const Relation& sink) {
  RefuseOtherThanAppending(sink.feed);
  const Options& options = sink.options;
  const std::vector<std::string> known = {"connector",        "location",
                                          "commit_interval",  "commit_checkpoint_interval",
                                          "s3.endpoint",      "s3.region",
                                          "s3.access.key",    "s3.secret.key",
                                          "s3.session.token", "s3.path.style.access"};
  RefuseUnknownOptions(options, known);
  LakeOptions lake{.location = RequiredOption(options, "location"),
                   .commit_interval = CommitInterval(options)};

  const size_t scheme_end = lake.location.find("://");
  const bool has_scheme = scheme_end != std::string::npos;
  const std::string scheme =
      has_scheme ? absl::AsciiStrToLower(lake.location.substr(0, scheme_end)) : "file";
  const std::string path = lake.location.substr(has_scheme ? scheme_end + 3 : 0);
  if (scheme == "s3" || scheme == "s3a") {
    lake.s3 = ReadS3Location(options, path);
    return lake;
  }
  if (scheme != "file") {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("a location in \"{}://\" is not supported", scheme))
        .WithHint("A table is in a directory, or at s3://bucket/path.");
  }
  if (path.empty()) throw InvalidOptionValue("location", lake.location);
  for (const auto& [name, value] : options) {
    if (name.starts_with("s3."))
      throw InvalidOption(fmt::format("option \"{}\" needs a location in s3://", name));
  }
  lake.directory = path;
  return lake;
}

}  // namespace freshet
