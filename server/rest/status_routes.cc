#include "server/rest/status_routes.h"

#include <mutex>
#include <optional>

#include "server/connectors/kafka_defaults.h"
#include "server/ksql/listings.h"
#include "server/ksql/topics.h"
#include "server/rest/errors.h"
#include "storage/runtime/clock.h"

namespace freshet {
namespace {

// The release of ksqlDB whose API this is. Clients choose their features by it.
constexpr std::string_view kKsqlVersion = "8.0.0";

// Anyone may ask for the server's health, and must not be able to load the brokers with that.
constexpr std::chrono::seconds kClusterAnswerLifetime{2};

struct ClusterStatus {
  bool is_healthy = true;  // Also if there is no cluster.
  std::string id;          // The last that was heard.
};

// Thread-safe.
class ClusterWatch {
 public:
  explicit ClusterWatch(const Services& services) : services_(services) {}

  // Nothing if it must ask the cluster, and has no patience. While one caller asks, the others get
  // the last answer, so they tie up no thread.
  std::optional<ClusterStatus> Status(Patience patience) {
    if (services_.kafka == nullptr || services_.kafka->bootstrap_servers.empty())
      return ClusterStatus();
    std::unique_lock guard(mutex_);
    if (last_ && (is_asking_ || services_.clock.Steady() < stale_at_)) return last_;
    if (patience == Patience::kNone) return std::nullopt;
    is_asking_ = true;
    ClusterStatus status = last_.value_or(ClusterStatus());
    guard.unlock();
    Ask(status);
    guard.lock();
    is_asking_ = false;
    stale_at_ = services_.clock.Steady() + kClusterAnswerLifetime;
    return last_ = status;
  }

 private:
  void Ask(ClusterStatus& status) const {
    try {
      status = {.is_healthy = true, .id = ClusterId(services_, CancelToken())};
    } catch (const std::exception&) {
      status.is_healthy = false;
    }
  }

  const Services& services_;
  std::mutex mutex_;  // Guards the rest.
  std::optional<ClusterStatus> last_;
  HttpHandler::TimePoint stale_at_;
  bool is_asking_ = false;
};

JsonText ServerInfoJson(const ClusterStatus& cluster, http::ResponseHead& /*response*/) {
  JsonFields info;
  info.Add("version", kKsqlVersion)
      .Add("kafkaClusterId", cluster.id)
      .Add("ksqlServiceId", kKsqlServiceId)
      .Add("serverStatus", "RUNNING");
  return JsonFields().Add("KsqlServerInfo", info.Object()).Object();
}

// The catalog and the statements are the server's own, and are there whenever it answers.
JsonText HealthJson(const ClusterStatus& cluster, http::ResponseHead& response) {
  if (!cluster.is_healthy) response.status = http::Status::kUnavailable;
  const auto part = [](bool is_healthy) { return JsonFields().Add("isHealthy", is_healthy); };
  JsonFields details;
  details.Add("metastore", part(true).Object())
      .Add("kafka", part(cluster.is_healthy).Object())
      .Add("commandRunner", part(true).Object());
  return part(cluster.is_healthy).Add("details", details.Object()).Object();
}

class StatusHandler final : public HttpHandler {
 public:
  using Describe = JsonText (*)(const ClusterStatus&, http::ResponseHead&);

  StatusHandler(HttpExchange& exchange, ClusterWatch& watch, Describe describe)
      : exchange_(exchange), watch_(watch), describe_(describe) {}

  Step Advance(Patience patience) override {
    const std::optional<ClusterStatus> cluster = watch_.Status(patience);
    if (!cluster) return Step::kNeedsThread;
    exchange_.response.content_type = kJsonContentType;
    exchange_.output = describe_(*cluster, exchange_.response).text + '\n';
    return Step::kDone;
  }

 private:
  HttpExchange& exchange_;
  ClusterWatch& watch_;
  Describe describe_;
};

}  // namespace

std::vector<HttpRoute> StatusRoutes(const Services& services) {
  const auto watch = std::make_shared<ClusterWatch>(services);
  const auto open = [watch](StatusHandler::Describe describe) {
    return [watch, describe](HttpExchange& exchange) {
      return std::make_unique<StatusHandler>(exchange, *watch, describe);
    };
  };
  return {{"GET", "/info", open(ServerInfoJson)},
          {"GET", "/healthcheck", open(HealthJson), /*needs_login=*/false}};
}

}  // namespace freshet
