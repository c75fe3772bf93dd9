#include "wire/registry/schema_registry.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace freshet {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Canned {
  int status = 200;  // 0 for no answer at all.
  std::string body;
};

// Answers each request by its path, one at a time.
class CannedServer {
 public:
  using Answer = std::function<Canned(const std::string& path)>;

  explicit CannedServer(Answer answer) : answer_(std::move(answer)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
    listen(listener_, 8);
    getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
    host_ = fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this] { Serve(); });
  }
  explicit CannedServer(const Canned& always)
      : CannedServer([always](const std::string&) { return always; }) {}

  ~CannedServer() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  const std::string& host() const { return host_; }
  std::string url() const { return "http://" + host_; }
  std::vector<std::string> requests() {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  static bool ReadMore(int connection, std::string& request) {
    std::array<char, 4096> bytes{};
    const ssize_t count = read(connection, bytes.data(), bytes.size());
    if (count > 0) request.append(bytes.data(), count);
    return count > 0;
  }

  static bool IsWhole(const std::string& request) {
    return request.ends_with(request.starts_with("POST") ? "}" : "\r\n\r\n");
  }

  void Serve() {
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      std::string request;
      while (!IsWhole(request) && ReadMore(connection, request)) continue;
      {
        const std::lock_guard lock(mutex_);
        requests_.push_back(request);
      }
      const size_t start = request.find(' ') + 1;
      const Canned canned = answer_(request.substr(start, request.find(' ', start) - start));
      const std::string response =
          fmt::format("HTTP/1.1 {} X\r\nLocation: {}/moved\r\nContent-Length: {}\r\n\r\n{}",
                      canned.status, url(), canned.body.size(), canned.body);
      if (canned.status != 0) send(connection, response.data(), response.size(), MSG_NOSIGNAL);
      while (ReadMore(connection, request)) continue;
      close(connection);
    }
  }

  Answer answer_;
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::string host_;
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

Canned Entry(std::string_view text, const std::vector<std::string>& subjects = {}) {
  std::string references;
  for (const std::string& subject : subjects) {
    references += fmt::format(R"({0}{{"name":"{1}.proto","subject":"{1}","version":1}})",
                              references.empty() ? "" : ",", subject);
  }
  return {200, fmt::format(R"({{"id":7,"schemaType":"PROTOBUF","schema":"{}","references":[{}]}})",
                           text, references)};
}

// The schema's text, "none", or the error.
std::string Fetch(const RegistryOptions& options, const CancelToken& cancel = {}) {
  try {
    const std::optional<RegisteredSchema> schema = SchemaRegistry(options).ById(7, cancel);
    return schema ? schema->text : "none";
  } catch (const SqlError& error) {
    return error.message() + error.detail() + error.hint();
  }
}

TEST(SchemaRegistryTest, FollowsReferencesAndRemembers) {
  const std::map<std::string, Canned> entries = {
      {"/schemas/ids/7", Entry("top\\n", {"a", "b/c d"})},
      {"/subjects/a/versions/1?deleted=true", Entry("A", {"base"})},
      {"/subjects/b%2Fc%20d/versions/1?deleted=true", Entry("B", {"base"})},
      {"/subjects/base/versions/1?deleted=true", Entry("Base")},
  };
  CannedServer server([&](const std::string& path) { return entries.at(path); });
  SchemaRegistry registry({.urls = server.url() + "/"});
  const RegisteredSchema schema = registry.ById(7, {}).value_or(RegisteredSchema{});
  EXPECT_EQ(schema.text, "top\n");
  EXPECT_EQ(schema.kind, SchemaKind::kProtobuf);
  std::string order;
  for (const ReferencedSchema& reference : schema.references)
    order += fmt::format("{}={};", reference.name, reference.text);
  EXPECT_EQ(order, "base.proto=Base;a.proto=A;b/c d.proto=B;");
  EXPECT_TRUE(registry.ById(7, {}));
  EXPECT_EQ(server.requests().size(), 4);
}

TEST(SchemaRegistryTest, OnlyItsOwnCodeMeansNoSchema) {
  const std::pair<Canned, std::string> cases[] = {
      {{404, R"({"error_code":40403,"message":"Schema 7 not found"})"}, "none"},
      {{404, R"({"error_code":404,"message":"HTTP 404 Not Found"})"}, "status 404"},
      {{404, "<html>hunter2</html>"}, "status 404"},
      {{401, R"({"error_code":40101,"message":"hunter2"})"}, "password is wrong"},
      {{302, ""}, "redirects are not followed"},
      {{500, R"({"error_code":50001})"}, "status 500"},
      {{200, R"({"schema":)"}, "not that of a schema registry"},
      {{200, "{}"}, "not that of a schema registry"},
      {{200, std::string(kMaxRegistryBytes + 1, ' ')}, "larger than 16 MB"},
      {Entry("loop", {"a"}), "refers to itself"},
  };
  for (const auto& [answer, expected] : cases) {
    CannedServer server(answer);
    const std::string outcome = Fetch({.urls = "http://ann:hunter2@" + server.host()});
    EXPECT_THAT(outcome, HasSubstr(expected));
    EXPECT_THAT(outcome, Not(HasSubstr("hunter2")));
    EXPECT_THAT(server.requests().at(0), HasSubstr("Basic YW5uOmh1bnRlcjI="));
  }
}

TEST(SchemaRegistryTest, BoundsAChainOfReferences) {
  int next = 0;
  const CannedServer server(
      [&](const std::string&) { return Entry("", {std::to_string(++next)}); });
  EXPECT_THAT(Fetch({.urls = server.url()}), HasSubstr("more than 100 levels"));
}

TEST(SchemaRegistryTest, RefusesUrlsWithoutShowingThem) {
  const CannedServer server(Entry("unasked"));
  for (const std::string& start :
       std::vector<std::string>{"ftp://ann:hunter2@", "ann:hunter2@", "http://ann:1/hunter2@",
                                "http://ann:1,hunter2@", "http://ann:1#hunter2@", ","}) {
    EXPECT_THAT([&] { SchemaRegistry({.urls = start + server.host()}); },
                testing::ThrowsMessage<SqlError>(
                    testing::AllOf(HasSubstr("not a valid http"), Not(HasSubstr("hunter2")))));
  }
}

TEST(SchemaRegistryTest, StaysWithTheUrlThatAnswers) {
  CannedServer down(Canned{503, ""});
  const CannedServer up(Entry("found"));
  SchemaRegistry registry({.urls = down.url() + ", " + up.url()});
  EXPECT_EQ(registry.Latest("t-value", {}).value_or(RegisteredSchema{}).id, 7);
  EXPECT_TRUE(registry.Latest("t-value", {}));
  EXPECT_EQ(down.requests().size(), 1);
}

TEST(SchemaRegistryTest, GivesUpOnSilence) {
  const CannedServer silent(Canned{0, ""});
  EXPECT_THAT(Fetch({.urls = silent.url(), .timeout = std::chrono::milliseconds(20)}),
              HasSubstr("timed out"));

  CancelToken cancel;
  const CannedServer cancelling([&](const std::string&) {
    cancel.Cancel();
    return Canned{0, ""};
  });
  EXPECT_THAT(Fetch({.urls = cancelling.url()}, cancel), HasSubstr("canceling"));
}

TEST(SchemaRegistryTest, Registers) {
  CannedServer server([](const std::string& path) {
    if (path == "/subjects/t-value/versions") return Canned{200, R"({"id":12})"};
    return Canned{409, R"({"error_code":409,"message":"It is incompatible"})"};
  });
  SchemaRegistry registry({.urls = server.url(), .user = "ann", .password = "hunter2"});
  const SchemaReference references[] = {{"a.proto", "a", 2}};
  EXPECT_EQ(registry.Register("t-value", SchemaKind::kProtobuf, "\"x\"", references, {}), 12);
  EXPECT_THAT(server.requests().at(0),
              testing::EndsWith(R"({"schema":"\"x\"","schemaType":"PROTOBUF","references":)"
                                R"([{"name":"a.proto","subject":"a","version":2}]})"));
  EXPECT_THAT([&] { registry.Register("other", SchemaKind::kAvro, "1", {}, {}); },
              testing::ThrowsMessage<SqlError>(HasSubstr("It is incompatible")));
}

}  // namespace
}  // namespace freshet
