#include "server/lake/s3_store.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sql/types/byte_strings.h"

namespace freshet {
namespace {

constexpr size_t kAnswerBytes = size_t{8} << 20;  // A page of a listing, or an error.
constexpr size_t kSlowestUploadBytesPerSecond = size_t{256} << 10;
constexpr std::chrono::milliseconds kDiscardTimeout{500};

// The text of the next element of that name, after which `xml` then begins.
std::optional<std::string> TakeElement(std::string_view& xml, std::string_view name) {
  const std::string opening = fmt::format("<{}>", name);
  const size_t start = xml.find(opening);
  if (start == std::string_view::npos) return std::nullopt;
  xml.remove_prefix(start + opening.size());
  return absl::StrReplaceAll(
      std::string(xml.substr(0, xml.find('<'))),
      {{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}});
}

std::string ElementOf(std::string_view xml, std::string_view name) {
  return TakeElement(xml, name).value_or("");
}

std::string EscapedKey(const std::string& key) {
  return absl::StrReplaceAll(EscapePathSegment(key), {{"%2F", "/"}});
}

std::string Sha256Hex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string hex;
  AppendHex({reinterpret_cast<const char*>(digest.data()), digest.size()}, hex);
  return hex;
}

// Only the error's code is shown, because its message may repeat the request's headers.
std::string DescribeS3Failure(const HttpResponse& response) {
  if (!response.failure.empty()) return response.failure;
  std::string text = fmt::format("it answered with HTTP status {}", response.status);
  const std::string code = ElementOf(response.body, "Code");
  if (!code.empty() && code.size() <= 64 && std::ranges::all_of(code, absl::ascii_isalnum))
    text += fmt::format(" ({})", code);
  if (response.status / 100 == 3) text += ", so the region or the endpoint may be wrong";
  return text;
}

class S3Store final : public ObjectStore {
 public:
  S3Store(S3Location location, std::chrono::seconds patience, const CancelToken& cancel)
      : location_(std::move(location)), patience_(patience), cancel_(cancel) {}

  void List(const std::string& folder, const std::string& after,
            const std::function<bool(std::string_view)>& visit) override {
    const std::string prefix = location_.prefix + folder;
    for (std::string token;;) {
      const std::string page = ListPage(prefix, after, token);
      std::string_view rest = page;
      while (const std::optional<std::string> key = TakeElement(rest, "Key")) {
        // Counting slashes does not depend on how the server escapes the prefix.
        size_t start = 0;
        for (auto n = std::ranges::count(prefix, '/'); n > 0; --n)
          start = key->find('/', start) + 1;
        if (start < key->size() && !visit(key->substr(start))) return;
      }
      if (ElementOf(page, "IsTruncated") != "true") return;
      const std::string last_token = std::exchange(token, ElementOf(page, "NextContinuationToken"));
      if (token.empty() || token == last_token)
        throw Failure("list files", "its pages do not go on");
    }
  }

  std::optional<std::string> Read(const std::string& name, size_t limit_bytes) override {
    HttpRequest request = Request(HttpMethod::kGet, name);
    request.limit_bytes = limit_bytes;
    HttpResponse response = Send(request);
    if (response.status == 200) return std::move(response.body);
    if (response.status == 404 && ElementOf(response.body, "Code") == "NoSuchKey")
      return std::nullopt;
    throw Failure("get it", DescribeS3Failure(response));
  }

  std::string ReadRange(const std::string& name, int64_t offset, size_t bytes) override {
    HttpRequest request = Request(HttpMethod::kGet, name);
    request.limit_bytes += bytes;
    request.headers.push_back(offset < 0
                                  ? fmt::format("Range: bytes={}", offset)
                                  : fmt::format("Range: bytes={}-{}", offset, offset + bytes - 1));
    HttpResponse response = Send(request);
    if (response.status != 206) throw Failure("get a part of it", DescribeS3Failure(response));
    response.body.resize(std::min(response.body.size(), bytes));
    return std::move(response.body);
  }

  void Put(const std::string& name, std::string_view bytes) override {
    CheckPut(name, Send(Request(HttpMethod::kPut, name, bytes)));
  }

  bool PutIfAbsent(const std::string& name, std::string_view bytes) override {
    HttpRequest request = Request(HttpMethod::kPut, name, bytes);
    request.headers.emplace_back("If-None-Match: *");
    const HttpResponse response = Send(request);
    if (response.status == 412 || response.status == 409) return false;  // 409 is a race under way.
    CheckPut(name, response);
    return true;
  }

  void Discard(const std::string& name) override {
    HttpRequest request = Request(HttpMethod::kDelete, name);
    request.timeout = kDiscardTimeout;
    client_.Send(location_.bucket, request, CancelToken());
  }

 private:
  HttpRequest Request(HttpMethod method, const std::string& name,
                      std::string_view body = "") const {
    HttpRequest request{
        .method = method,
        .path = '/' + EscapedKey(location_.prefix + name),
        .headers = {"x-amz-content-sha256: " + Sha256Hex(body)},
        .body = body,
        .signature_scope = fmt::format("aws:amz:{}:s3", location_.region),
        .timeout = patience_ + std::chrono::seconds(body.size() / kSlowestUploadBytesPerSecond),
        .limit_bytes = kAnswerBytes};
    if (method == HttpMethod::kPut)
      request.headers.emplace_back("Content-Type: application/octet-stream");
    if (!location_.session_token.empty())
      request.headers.push_back("x-amz-security-token: " + location_.session_token);
    return request;
  }

  HttpResponse Send(const HttpRequest& request) {
    return client_.Send(location_.bucket, request, cancel_);
  }

  // libcurl before 8.3 signs the query as it is written, so the parameters are in order.
  std::string ListPage(const std::string& prefix, const std::string& after,
                       const std::string& token) {
    HttpRequest request = Request(HttpMethod::kGet, "");
    request.path = "/?";
    if (!token.empty()) request.path += "continuation-token=" + EscapePathSegment(token) + '&';
    request.path += "list-type=2&prefix=" + EscapePathSegment(prefix);
    if (!after.empty()) request.path += "&start-after=" + EscapePathSegment(prefix + after);
    HttpResponse response = Send(request);
    if (response.status != 200) throw Failure("list files", DescribeS3Failure(response));
    if (response.body.find("</ListBucketResult>") == std::string::npos)
      throw Failure("list files", "its answer is not that of an S3 server");
    return std::move(response.body);
  }

  void CheckPut(const std::string& name, const HttpResponse& response) const {
    if (response.status != 200)
      throw Failure(fmt::format("put \"{}\"", name), DescribeS3Failure(response));
  }

  SqlError Failure(std::string_view action, std::string_view cause) const {
    return {SqlState::kConnectionFailure,
            fmt::format("could not {} on S3 at {}: {}", action, location_.bucket.url, cause)};
  }

  S3Location location_;
  std::chrono::seconds patience_;
  const CancelToken& cancel_;
  HttpClient client_;
};

}  // namespace

std::unique_ptr<ObjectStore> OpenS3Store(S3Location location, std::chrono::seconds patience,
                                         const CancelToken& cancel) {
  return std::make_unique<S3Store>(std::move(location), patience, cancel);
}

}  // namespace freshet
