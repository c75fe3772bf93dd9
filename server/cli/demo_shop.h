// The demo's shop: its schema, and a Kafka broker in which its orders arrive.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "wire/kafka/mock_cluster.h"
#include "wire/kafka/producer.h"

namespace freshet {

class DemoShop {
 public:
  static constexpr const char* kTopic = "orders";

  // The client id of the shop's source, by which a later run knows what an earlier one has left.
  static constexpr std::string_view kClientId = "freshet-demo";

  DemoShop();

  std::string broker() const { return cluster_.address(); }
  std::string CreateSql() const;
  static std::string_view DropSql();

  void PlaceOrders(int count);

 private:
  int Between(int least, int most);

  kafka::MockCluster cluster_;
  kafka::Producer producer_;
  std::mt19937 random_{std::random_device()()};
  int64_t next_order_ = 1;
};

}  // namespace freshet
