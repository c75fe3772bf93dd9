#include "server/cli/demo.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "server/cli/demo_shop.h"
#include "server/cli/local_session.h"
#include "server/cli/server.h"

namespace freshet {
namespace {

namespace fs = std::filesystem;
using std::chrono::steady_clock;

constexpr int kOpeningOrders = 200;
constexpr int kOrdersPerTick = 2;
constexpr std::chrono::milliseconds kTick{100};
constexpr int kTicksPerReport = 10;
constexpr const char* kShownQuery = "SELECT * FROM revenue_by_region ORDER BY region";

class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_(fs::temp_directory_path() / "freshet-demo-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "could not create " + path_);
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

bool HoldsEarlierShop(const Catalog& catalog) {
  const RelationPtr source = catalog.Find("public", "orders");
  if (!source) return false;
  const auto client = source->options.find("properties.client.id");
  return client != source->options.end() && client->second == DemoShop::kClientId;
}

void CreateShop(const DemoShop& shop, Server& server, LocalSession& session) {
  if (HoldsEarlierShop(*server.services().coordinator.Current()->catalog)) {
    fmt::print("Replacing the last demo's shop, whose Kafka ended with it.\n");
    session.Run(DemoShop::DropSql());
  }
  try {
    session.Run(shop.CreateSql());
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kDuplicateTable) throw;
    throw SqlError(error.state(),
                   fmt::format("cannot run the demo in this data directory: {}; leave out --data "
                               "for a temporary one",
                               error.message()));
  }
}

void PrintIntroduction(const DemoShop& shop, const Server& server) {
  const std::string psql =
      fmt::format("psql postgresql://freshet@{}/freshet", ToString(server.sql_address()));
  fmt::print("Freshet is following a shop's orders in an embedded Kafka. It has run:\n{}\n",
             shop.CreateSql());
  fmt::print(
      "Try these in another terminal:\n\n"
      "  {0} -c 'SELECT * FROM product_sales'\n"
      "  {0} -c \"UPDATE stores SET region = 'east' WHERE city = 'Turku'\"\n"
      "  kcat -C -b {1} -t {2} -o -3 -e\n"
      "  echo '{{\"store_id\":5,\"product\":\"piano\",\"quantity\":1,\"price\":90000}}' |"
      " kcat -P -b {1} -t {2}\n\n"
      "Each second, until Ctrl-C: {3}\n\n",
      psql, shop.broker(), DemoShop::kTopic, kShownQuery);
}

void PrintRevenue(LocalSession& session) {
  std::string line;
  try {
    for (const TextRow& row : session.Run(kShownQuery)) {
      line += line.empty() ? "  " : " | ";
      line += fmt::format("{} {:>4} orders {:>9}", row.at(0), row.at(1), row.at(2));
    }
  } catch (const SqlError& error) {
    line = "  " + error.message();  // The user is free to drop the view.
  }
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

}  // namespace

void RunDemo(const DemoCommand& command, const StopSignals& signals) {
  spdlog::set_level(spdlog::level::warn);
  ServerOptions options = command.server;
  std::optional<TemporaryDirectory> temporary;
  if (options.data.empty()) options.data = temporary.emplace().path();

  DemoShop shop;
  shop.PlaceOrders(kOpeningOrders);
  Server server(options);
  LocalSession session(server.services());
  CreateShop(shop, server, session);
  PrintIntroduction(shop, server);

  const steady_clock::time_point end =
      command.duration ? steady_clock::now() + *command.duration : steady_clock::time_point::max();
  for (int64_t tick = 0; steady_clock::now() < end; ++tick) {
    if (tick % kTicksPerReport == 0) PrintRevenue(session);
    shop.PlaceOrders(kOrdersPerTick);
    if (signals.WaitFor(kTick)) return;
  }
  PrintRevenue(session);
}

}  // namespace freshet
