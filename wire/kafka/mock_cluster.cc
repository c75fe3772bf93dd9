#include "wire/kafka/mock_cluster.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "sql/types/sql_error.h"
#include "wire/kafka/client.h"

namespace freshet::kafka {
namespace {

constexpr int32_t kBrokerId = 1;

void Check(rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  throw SqlError(SqlState::kIoError,
                 std::string("the embedded Kafka broker failed: ") + rd_kafka_err2str(error));
}

}  // namespace

struct MockCluster::Impl {
  Client host{RD_KAFKA_PRODUCER, {}};
  Owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> cluster{
      rd_kafka_mock_cluster_new(host.get(), /*broker_cnt=*/1)};
};

MockCluster::MockCluster() : impl_(std::make_unique<Impl>()) {
  if (!impl_->cluster) Check(RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE);
}

MockCluster::~MockCluster() = default;

std::string MockCluster::address() const {
  return rd_kafka_mock_cluster_bootstraps(impl_->cluster.get());
}

void MockCluster::CreateTopic(const std::string& name, int32_t partitions) {
  Check(rd_kafka_mock_topic_create(impl_->cluster.get(), name.c_str(), partitions,
                                   /*replication_factor=*/1));
}

void MockCluster::SetReachable(bool reachable) {
  Check(reachable ? rd_kafka_mock_broker_set_up(impl_->cluster.get(), kBrokerId)
                  : rd_kafka_mock_broker_set_down(impl_->cluster.get(), kBrokerId));
}

}  // namespace freshet::kafka
