#include "server/cli/demo_shop.h"

#include <fmt/core.h>

#include <array>
#include <chrono>

namespace freshet {
namespace {

constexpr int32_t kPartitions = 2;
constexpr int kStores = 5;

struct Product {
  std::string_view name;
  int cents;
};
constexpr std::array<Product, 6> kProducts = {{{"coffee", 1250},
                                               {"tea", 680},
                                               {"cocoa", 540},
                                               {"mug", 1400},
                                               {"grinder", 4995},
                                               {"kettle", 3490}}};

constexpr std::string_view kCreateSql = R"(
CREATE SOURCE orders (
  id bigint, store_id integer, product text, quantity integer, price numeric, at timestamptz)
WITH (connector = 'kafka', topic = '{}', properties.bootstrap.server = '{}',
      properties.client.id = '{}', timestamp.unit = 'millis')
FORMAT PLAIN ENCODE JSON;

CREATE TABLE stores (id integer PRIMARY KEY, city text NOT NULL, region text NOT NULL);

INSERT INTO stores VALUES (1, 'Oslo', 'north'), (2, 'Turku', 'north'), (3, 'Porto', 'south'),
                          (4, 'Bari', 'south'), (5, 'Cork', 'west');

CREATE MATERIALIZED VIEW revenue_by_region AS
SELECT s.region, count(*) AS orders, sum(o.quantity * o.price) AS revenue
FROM orders o JOIN stores s ON s.id = o.store_id
GROUP BY s.region;

CREATE MATERIALIZED VIEW product_sales AS
SELECT product, sum(quantity) AS sold, max(at) AS last_sold FROM orders GROUP BY product;

CREATE MATERIALIZED VIEW large_orders AS
SELECT id, product, quantity * price AS total FROM orders WHERE quantity * price >= 150;
)";

// The topic must be there before a client asks about it, or the broker makes one of its own.
std::string OpenShop(kafka::MockCluster& cluster) {
  cluster.CreateTopic(DemoShop::kTopic, kPartitions);
  return cluster.address();
}

}  // namespace

DemoShop::DemoShop() : producer_(kTopic, {{"bootstrap.servers", OpenShop(cluster_)}}) {}

std::string DemoShop::CreateSql() const {
  return fmt::format(kCreateSql, kTopic, broker(), kClientId);
}

std::string_view DemoShop::DropSql() {
  return "DROP SOURCE orders CASCADE; DROP TABLE IF EXISTS stores CASCADE";
}

void DemoShop::PlaceOrders(int count) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const int64_t millis = duration_cast<std::chrono::milliseconds>(now).count();
  for (int i = 0; i < count; ++i) {
    const Product& product = kProducts[Between(0, static_cast<int>(kProducts.size()) - 1)];
    const int store = Between(1, kStores);
    const int64_t id = next_order_++;
    producer_.Send(
        store % kPartitions,
        fmt::format(
            R"({{"id":{},"store_id":{},"product":"{}","quantity":{},"price":{}.{:02},"at":{}}})",
            id, store, product.name, Between(1, 4), product.cents / 100, product.cents % 100,
            millis));
  }
}

int DemoShop::Between(int least, int most) {
  return std::uniform_int_distribution(least, most)(random_);
}

}  // namespace freshet
