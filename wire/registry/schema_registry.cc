#include "wire/registry/schema_registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "sql/types/sql_error.h"
#include "wire/formats/decoding.h"
#include "wire/formats/json_lookup.h"
#include "wire/formats/json_parser.h"
#include "wire/http/http_client.h"

namespace freshet {
namespace {

constexpr size_t kMaxRememberedBytes = size_t{64} << 20;
constexpr size_t kShownRefusalBytes = 400;
constexpr size_t kShownNameBytes = 256;

// In the order of SchemaKind.
constexpr std::array<std::string_view, 3> kSchemaTypes = {"AVRO", "PROTOBUF", "JSON"};

// The registry's own codes, in the bodies of its errors.
constexpr std::array kNoSuchId = {40403};
constexpr std::array kNoSuchVersion = {40401, 40402};
constexpr std::array kSchemaRefused = {409, 40901, 42201, 42209};

constexpr int32_t kLatestVersion = -1;

// What a request asks, and how its answer is known to come from a registry.
struct Question {
  std::string path;
  std::string body;
  std::string_view answer_member;
  JsonKind answer_kind;
  std::span<const int> refusals;
};

struct Reply {
  Json json() const { return {body}; }

  std::string body;  // A JSON object.
  bool refused = false;
};

std::vector<HttpEndpoint> ParseRegistryUrls(const RegistryOptions& options) {
  std::vector<HttpEndpoint> servers;
  for (size_t start = 0; start <= options.urls.size();) {
    const size_t end = std::min(options.urls.find(',', start), options.urls.size());
    std::string url = options.urls.substr(start, end - start);
    start = end + 1;
    url.erase(0, url.find_first_not_of(' '));
    url.erase(url.find_last_not_of(' ') + 1);

    // What cannot be parsed cannot be shown either: any part of it may be a password.
    std::optional<HttpEndpoint> server = ParseHttpEndpoint(url);
    if (!server) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("URL {} of the schema registry is not a valid http or https URL",
                                 servers.size() + 1))
          .WithHint(
              "Write it as https://host:port, with commas between several. Punctuation in a "
              "password must be percent-encoded.");
    }
    if (!options.user.empty()) server->user = options.user;
    if (!options.password.empty()) server->password = options.password;
    servers.push_back(std::move(*server));
  }
  return servers;
}

// Nothing if it may have come from anything else, such as a proxy.
std::optional<Reply> Recognize(const HttpResponse& response, const Question& question) {
  if (!response.failure.empty() || JsonParser().Parse(response.body)) return std::nullopt;
  const Json json{response.body};
  if (response.status == 200) {
    if (MemberOf(json, question.answer_member).kind() != question.answer_kind) return std::nullopt;
    return Reply{response.body};
  }
  const int code = Int32Of(MemberOf(json, "error_code")).value_or(0);
  if (std::ranges::count(question.refusals, code) == 0) return std::nullopt;
  return Reply{response.body, true};
}

// The body is left out, because an error page may repeat the request's headers.
std::string DescribeOutage(const HttpResponse& response) {
  if (!response.failure.empty()) return response.failure;
  if (response.status == 200) return "its answer is not that of a schema registry";
  std::string_view meaning;
  if (response.status == 401) meaning = ", so the user or the password is wrong or missing";
  if (response.status == 403) meaning = ", so the user lacks a permission";
  if (response.status == 404) meaning = " without a registry's error code, so the URL may be wrong";
  if (response.status / 100 == 3) meaning = ", and redirects are not followed";
  return fmt::format("it answered with HTTP status {}{}", response.status, meaning);
}

Question AskForVersion(std::string_view subject, int32_t version) {
  // A version that was soft-deleted still serves the schemas that refer to it.
  const std::string which =
      version == kLatestVersion ? "latest" : fmt::format("{}?deleted=true", version);
  return {.path = fmt::format("/subjects/{}/versions/{}", EscapePathSegment(subject), which),
          .answer_member = "schema",
          .answer_kind = JsonKind::kString,
          .refusals = kNoSuchVersion};
}

SchemaKind KindOfEntry(Json entry) {
  const std::string name = StringOf(MemberOf(entry, "schemaType"));
  if (name.empty()) return SchemaKind::kAvro;
  const auto* found = std::ranges::find(kSchemaTypes, name);
  if (found == kSchemaTypes.end()) {
    throw SqlError(
        SqlState::kFeatureNotSupported,
        fmt::format("schemas of type \"{}\" are not supported", Excerpt(name, kShownNameBytes)));
  }
  return static_cast<SchemaKind>(found - kSchemaTypes.begin());
}

size_t TextBytes(const RegisteredSchema& schema) {
  size_t bytes = schema.text.size();
  for (const ReferencedSchema& reference : schema.references) bytes += reference.text.size();
  return bytes;
}

std::string RegistrationBody(SchemaKind kind, std::string_view text,
                             std::span<const SchemaReference> references) {
  std::string body = R"({"schema":)";
  AppendJsonString(text, body);

  // Registries from before there were other types refuse these two members.
  if (kind != SchemaKind::kAvro)
    body += fmt::format(R"(,"schemaType":"{}")", kSchemaTypes[static_cast<size_t>(kind)]);
  if (references.empty()) return body + '}';
  body += R"(,"references":[)";
  for (const SchemaReference& reference : references) {
    body += R"({"name":)";
    AppendJsonString(reference.name, body);
    body += R"(,"subject":)";
    AppendJsonString(reference.subject, body);
    body += fmt::format(R"(,"version":{}}},)", reference.version);
  }
  body.back() = ']';
  return body + '}';
}

// The servers of one registry.
class RegistryServers {
 public:
  explicit RegistryServers(const RegistryOptions& options)
      : servers_(ParseRegistryUrls(options)),
        ca_file_(options.ca_file),
        timeout_(options.timeout) {}

  Reply Ask(const Question& question, const CancelToken& cancel) {
    const std::string media_type = "application/vnd.schemaregistry.v1+json";
    HttpRequest request{.path = question.path,
                        .headers = {"Accept: " + media_type + ", application/json"},
                        .body = question.body,
                        .ca_file = ca_file_,
                        .timeout = timeout_,
                        .limit_bytes = kMaxRegistryBytes};
    if (!question.body.empty()) {
      request.method = HttpMethod::kPost;
      request.headers.push_back("Content-Type: " + media_type);
    }
    std::string causes;
    const size_t first = last_to_answer_;
    for (size_t tried = 0; tried < servers_.size(); ++tried) {
      const size_t index = (first + tried) % servers_.size();
      const HttpResponse response = HttpClient().Send(servers_[index], request, cancel);
      if (std::optional<Reply> reply = Recognize(response, question)) {
        last_to_answer_ = index;
        return std::move(*reply);
      }
      causes += fmt::format("{} at {}: {}", tried == 0 ? "" : "; nor", servers_[index].url,
                            DescribeOutage(response));
    }
    throw SqlError(SqlState::kConnectionFailure, "could not reach the schema registry" + causes);
  }

 private:
  std::vector<HttpEndpoint> servers_;
  std::string ca_file_;
  std::chrono::milliseconds timeout_;
  std::atomic<size_t> last_to_answer_ = 0;
};

// Fetches all that one schema refers to, depth first. A name is fetched once.
class ReferenceWalk {
 public:
  ReferenceWalk(RegistryServers& servers, const CancelToken& cancel)
      : servers_(servers), cancel_(cancel) {}

  RegisteredSchema Resolve(int32_t id, Json entry) && {
    schema_ = {.id = id, .kind = KindOfEntry(entry), .text = StringOf(MemberOf(entry, "schema"))};
    bytes_ = schema_.text.size();
    FollowAll(entry);
    return std::move(schema_);
  }

 private:
  void FollowAll(Json entry) {
    for (const Json reference : ItemsOf(MemberOf(entry, "references"))) {
      Follow({.name = StringOf(MemberOf(reference, "name")),
              .subject = StringOf(MemberOf(reference, "subject")),
              .version = Int32Of(MemberOf(reference, "version")).value_or(kLatestVersion)});
    }
  }

  void Follow(const SchemaReference& reference) {
    const std::string place =
        fmt::format("version {} of subject \"{}\"", reference.version, reference.subject);
    if (std::ranges::count(path_, place) > 0)
      throw Unusable(SqlState::kInvalidParameterValue, place + ", which refers to itself");
    if (!names_.insert(reference.name).second) return;
    if (names_.size() > kMaxSchemaReferences) throw PastLimit(kMaxSchemaReferences, "schemas");
    if (path_.size() >= kMaxSchemaReferenceDepth)
      throw PastLimit(kMaxSchemaReferenceDepth, "levels of schemas");

    const Reply reply = servers_.Ask(AskForVersion(reference.subject, reference.version), cancel_);
    if (reply.refused)
      throw Unusable(SqlState::kUndefinedObject, place + ", which the registry does not have");
    bytes_ += reply.body.size();
    if (bytes_ > kMaxRegistryBytes) throw PastLimit(kMaxRegistryBytes >> 20, "MB of schemas");

    path_.push_back(place);
    FollowAll(reply.json());
    path_.pop_back();
    schema_.references.push_back({reference.name, StringOf(MemberOf(reply.json(), "schema"))});
  }

  SqlError Unusable(SqlState state, std::string_view what) const {
    return {state, fmt::format("schema {} of the registry refers to {}", schema_.id,
                               Excerpt(what, kShownRefusalBytes))};
  }

  SqlError PastLimit(size_t limit, std::string_view unit) const {
    return Unusable(SqlState::kProgramLimitExceeded, fmt::format("more than {} {}", limit, unit));
  }

  RegistryServers& servers_;
  const CancelToken& cancel_;
  RegisteredSchema schema_;
  std::set<std::string> names_;
  std::vector<std::string> path_;
  size_t bytes_ = 0;
};

int32_t IdOfEntry(Json entry) {
  const std::optional<int32_t> id = Int32Of(MemberOf(entry, "id"));
  if (!id) throw SqlError(SqlState::kConnectionFailure, "the schema registry's answer has no id");
  return *id;
}

}  // namespace

struct SchemaRegistry::Impl {
  explicit Impl(const RegistryOptions& options) : servers(options) {}

  std::optional<RegisteredSchema> Recall(int32_t id) {
    const std::lock_guard lock(mutex);
    const auto found = remembered.find(id);
    return found == remembered.end() ? std::nullopt : std::optional(found->second);
  }

  RegisteredSchema Resolve(int32_t id, Json entry, const CancelToken& cancel) {
    RegisteredSchema schema = ReferenceWalk(servers, cancel).Resolve(id, entry);
    const std::lock_guard lock(mutex);
    if (remembered_bytes > kMaxRememberedBytes) {
      remembered.clear();
      remembered_bytes = 0;
    }
    if (remembered.emplace(id, schema).second)
      remembered_bytes += sizeof schema + TextBytes(schema);
    return schema;
  }

  RegistryServers servers;
  std::mutex mutex;  // Guards the next two.
  std::map<int32_t, RegisteredSchema> remembered;
  size_t remembered_bytes = 0;
};

SchemaRegistry::SchemaRegistry(const RegistryOptions& options)
    : impl_(std::make_unique<Impl>(options)) {}

SchemaRegistry::~SchemaRegistry() = default;

std::optional<RegisteredSchema> SchemaRegistry::ById(int32_t id, const CancelToken& cancel) {
  if (id < 0) return std::nullopt;  // None has such an id, and some answer with a plain 404.
  if (std::optional<RegisteredSchema> schema = impl_->Recall(id)) return schema;
  const Question question{.path = fmt::format("/schemas/ids/{}", id),
                          .answer_member = "schema",
                          .answer_kind = JsonKind::kString,
                          .refusals = kNoSuchId};
  const Reply reply = impl_->servers.Ask(question, cancel);
  if (reply.refused) return std::nullopt;
  return impl_->Resolve(id, reply.json(), cancel);
}

std::optional<RegisteredSchema> SchemaRegistry::Latest(std::string_view subject,
                                                       const CancelToken& cancel) {
  const Reply reply = impl_->servers.Ask(AskForVersion(subject, kLatestVersion), cancel);
  if (reply.refused) return std::nullopt;
  return impl_->Resolve(IdOfEntry(reply.json()), reply.json(), cancel);
}

int32_t SchemaRegistry::Register(std::string_view subject, SchemaKind kind, std::string_view text,
                                 std::span<const SchemaReference> references,
                                 const CancelToken& cancel) {
  const Question question{.path = fmt::format("/subjects/{}/versions", EscapePathSegment(subject)),
                          .body = RegistrationBody(kind, text, references),
                          .answer_member = "id",
                          .answer_kind = JsonKind::kNumber,
                          .refusals = kSchemaRefused};
  const Reply reply = impl_->servers.Ask(question, cancel);
  if (!reply.refused) return IdOfEntry(reply.json());
  const std::string cause = StringOf(MemberOf(reply.json(), "message"));
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("could not register a schema under subject \"{}\": {}", subject,
                             Excerpt(cause, kShownRefusalBytes)));
}

}  // namespace freshet
