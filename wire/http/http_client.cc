#include "wire/http/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

namespace freshet {
namespace {

constexpr int kCancelCheckMillis = 50;

template <auto kFree>
struct CurlFreer {
  template <typename T>
  void operator()(T* object) const {
    kFree(object);
  }
};

template <typename T, auto kFree>
using CurlOwned = std::unique_ptr<T, CurlFreer<kFree>>;

template <typename T>
T* Allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

// Empty if the URL has no such part.
std::string UrlPart(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  return CurlOwned<char, curl_free>(text).get();
}

// The multi interface lets a wait be cut short, which curl_easy_perform does only once a second.
class Transfer {
 public:
  Transfer(CURLM* multi, const HttpEndpoint& server, const HttpRequest& request)
      : multi_(multi), limit_bytes_(request.limit_bytes), cuts_response_(request.cuts_response) {
    CURL* easy = easy_.get();
    curl_easy_setopt(easy, CURLOPT_URL, (server.url + request.path).c_str());
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
    if (!request.hides_server) curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, error_.data());
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, Receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
    if (!request.ca_file.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, request.ca_file.c_str());
    if (!server.user.empty() || !server.password.empty()) {
      curl_easy_setopt(easy, CURLOPT_USERNAME, server.user.c_str());
      curl_easy_setopt(easy, CURLOPT_PASSWORD, server.password.c_str());
    }
    if (!request.signature_scope.empty())
      curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, request.signature_scope.c_str());
    for (const std::string& header : request.headers) AddHeader(header);
    if (request.method == HttpMethod::kPost || request.method == HttpMethod::kPut) {
      curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                       static_cast<curl_off_t>(request.body.size()));
      curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    }
    if (request.method == HttpMethod::kPut) curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, "PUT");
    if (request.method == HttpMethod::kDelete)
      curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, "DELETE");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
    if (curl_multi_add_handle(multi_, easy) != CURLM_OK) throw std::bad_alloc();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(multi_, easy_.get()); }

  HttpResponse Run(const CancelToken& cancel) {
    for (int running = 1; running > 0;) {
      cancel.ThrowIfCancelled();
      CURLMcode code = curl_multi_perform(multi_, &running);
      if (code == CURLM_OK && running > 0)
        code = curl_multi_poll(multi_, nullptr, 0, kCancelCheckMillis, nullptr);
      if (code != CURLM_OK) return {.failure = curl_multi_strerror(code)};
    }
    int queued = 0;
    const CURLcode result = curl_multi_info_read(multi_, &queued)->data.result;
    if (too_large_)
      return {.failure = fmt::format("its answer is larger than {} MB", limit_bytes_ >> 20)};
    if (result != CURLE_OK)
      return {.failure = error_[0] != '\0' ? error_.data() : curl_easy_strerror(result)};

    HttpResponse response{.body = std::move(body_)};
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &retry_after);
    response.retry_after = std::chrono::seconds(retry_after);
    return response;
  }

 private:
  void AddHeader(const std::string& line) {
    curl_slist* list = Allocated(curl_slist_append(headers_.get(), line.c_str()));
    if (!headers_) headers_.reset(list);
  }

  static size_t Receive(char* bytes, size_t /*one*/, size_t size, void* transfer) noexcept {
    Transfer& self = *static_cast<Transfer*>(transfer);
    const size_t room = self.limit_bytes_ - self.body_.size();
    self.too_large_ = size > room && !self.cuts_response_;
    if (self.too_large_) return 0;
    self.body_.append(bytes, std::min(size, room));
    return size;
  }

  CURLM* multi_;
  size_t limit_bytes_;
  bool cuts_response_;
  std::string body_;
  bool too_large_ = false;
  std::array<char, CURL_ERROR_SIZE> error_{};
  CurlOwned<curl_slist, curl_slist_free_all> headers_;
  CurlOwned<CURL, curl_easy_cleanup> easy_{Allocated(curl_easy_init())};
};

}  // namespace

std::optional<HttpEndpoint> ParseHttpEndpoint(const std::string& url) {
  const CurlOwned<CURLU, curl_url_cleanup> owner(Allocated(curl_url()));
  CURLU* parts = owner.get();
  if (url.find_first_of("?#") != std::string::npos) return std::nullopt;
  if (curl_url_set(parts, CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const std::string scheme = UrlPart(parts, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;

  HttpEndpoint server{.user = UrlPart(parts, CURLUPART_USER, CURLU_URLDECODE),
                      .password = UrlPart(parts, CURLUPART_PASSWORD, CURLU_URLDECODE)};
  curl_url_set(parts, CURLUPART_USER, nullptr, 0);
  curl_url_set(parts, CURLUPART_PASSWORD, nullptr, 0);
  server.url = UrlPart(parts, CURLUPART_URL);

  // A slash in a password makes the rest of it pass for a path.
  if (server.url.find('@') != std::string::npos) return std::nullopt;
  while (server.url.ends_with('/')) server.url.pop_back();
  return server;
}

std::string EscapePathSegment(std::string_view text) {
  if (text.empty()) return "";  // A length of 0 would ask libcurl to measure it.
  char* escaped = Allocated(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
  return CurlOwned<char, curl_free>(escaped).get();
}

struct HttpClient::Connections {
  CurlOwned<CURLM, curl_multi_cleanup> multi{Allocated(curl_multi_init())};
};

HttpClient::HttpClient() = default;
HttpClient::~HttpClient() = default;

HttpResponse HttpClient::Send(const HttpEndpoint& server, const HttpRequest& request,
                              const CancelToken& cancel) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) return {.failure = curl_easy_strerror(started)};
  for (const std::string& header : request.headers) {
    if (header.find_first_of("\r\n") != std::string::npos)
      return {.failure = "a header of the request has a line break"};
  }
  if (!connections_) connections_ = std::make_unique<Connections>();
  return Transfer(connections_->multi.get(), server, request).Run(cancel);
}

}  // namespace freshet
