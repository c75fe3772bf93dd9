#include "wire/kafka/client.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <syslog.h>

#include <algorithm>
#include <string_view>
#include <tuple>

#include "sql/types/sql_error.h"

namespace freshet::kafka {
namespace {

// An outage makes every connection complain at every attempt.
constexpr std::chrono::seconds kLogInterval{30};

// Drops the thread's name, which the broker's address repeats.
std::string_view WithoutThreadName(std::string_view text) {
  const size_t end = text.find("]: ");
  return text.starts_with("[thrd:") && end != std::string_view::npos ? text.substr(end + 3) : text;
}

// 2.6.1, before which librdkafka repeats its nonce in the last message of SCRAM.
constexpr int kFirstSoundScramVersion = 0x02060100;

// A broker that refuses such a message reports only invalid credentials.
std::string ScramAdvice(const Properties& properties) {
  const bool uses_scram = std::ranges::any_of(properties, [](const auto& property) {
    return property.first.starts_with("sasl.mechanism") && property.second.starts_with("SCRAM");
  });
  if (!uses_scram || rd_kafka_version() >= kFirstSoundScramVersion) return "";
  return fmt::format(
      "; if the password is right, the cause is this server's librdkafka {}, which cannot use "
      "SCRAM with Kafka 4: run Freshet with librdkafka 2.6.1 or later, or use PLAIN over TLS",
      rd_kafka_version_str());
}

class GroupMember {
 public:
  explicit GroupMember(ThreadGroup& group) : group_(group) { group_.Join(); }
  GroupMember(const GroupMember&) = delete;
  GroupMember& operator=(const GroupMember&) = delete;
  ~GroupMember() { group_.Leave(); }

 private:
  ThreadGroup& group_;
};

// A broker's thread makes itself known by opening a socket. An interceptor would tell of it too,
// but librdkafka 2.0 frees a configuration's interceptors twice if it cannot create the client.
int OpenSocket(int domain, int type, int protocol, void* client) noexcept {
  thread_local const GroupMember member(static_cast<Client*>(client)->broker_threads());
  return socket(domain, type | SOCK_CLOEXEC, protocol);
}

}  // namespace

PartitionList ListPartitions(const std::string& topic, int32_t count, int64_t offset) {
  PartitionList list(rd_kafka_topic_partition_list_new(count));
  for (int32_t partition = 0; partition < count; ++partition)
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  return list;
}

Client::Client(rd_kafka_type_t type, const Properties& properties)
    : login_advice_(ScramAdvice(properties)) {
  for (const auto& [name, value] : properties) {
    if (IsSecret(name) && !value.empty()) secrets_.push_back(value);
  }
  ErrorText cause{};
  const auto refusal = [&] {
    return SqlError(SqlState::kInvalidParameterValue,
                    "could not create a Kafka client: " + WithoutSecrets(cause.data()));
  };

  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), OnLog);
  rd_kafka_conf_set_socket_cb(conf.get(), OpenSocket);
  for (const auto& [name, value] : properties) {
    const auto result =
        rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), cause.data(), cause.size());
    if (result != RD_KAFKA_CONF_OK) throw refusal();
  }
  handle_ = rd_kafka_new(type, conf.get(), cause.data(), cause.size());
  if (handle_ == nullptr) throw refusal();
  std::ignore = conf.release();  // The handle owns it now.
}

// No client joins a group, so there is none to leave, and trying would wait for the broker.
Client::~Client() { rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }

TopicHandle Client::OpenTopic(const std::string& name) const {
  TopicHandle topic(rd_kafka_topic_new(handle_, name.c_str(), nullptr));
  if (!topic) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("could not open Kafka topic \"{}\": {}", name,
                               rd_kafka_err2str(rd_kafka_last_error())));
  }
  return topic;
}

std::string Client::LastConnectionFailure() const {
  const std::lock_guard lock(mutex_);
  return last_failure_;
}

void Client::OnLog(const rd_kafka_t* handle, int level, const char* facility,
                   const char* text) noexcept {
  // That a broker cannot be told not to create topics concerns only the mock cluster.
  if (std::string_view(facility) == "AUTOCREATE") return;
  Client& client = *static_cast<Client*>(rd_kafka_opaque(handle));
  std::string message = client.WithoutSecrets(std::string(WithoutThreadName(text)));
  if (message.find("SASL authentication error") != std::string::npos)
    message += client.login_advice_;
  const auto now = std::chrono::steady_clock::now();

  const std::lock_guard lock(client.mutex_);
  if (std::string_view(facility) == "FAIL") client.last_failure_ = message;
  if (level > LOG_WARNING || now < client.quiet_until_) return;
  client.quiet_until_ = now + kLogInterval;
  spdlog::warn("kafka: {}", message);
}

std::string Client::WithoutSecrets(std::string text) const {
  constexpr std::string_view kMask = "[redacted]";
  for (const std::string& secret : secrets_) {
    for (size_t at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + kMask.size()))
      text.replace(at, secret.size(), kMask);
  }
  return text;
}

}  // namespace freshet::kafka
