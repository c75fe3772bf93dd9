// A Kafka broker inside this process, for the demo and for tests.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace freshet::kafka {

// librdkafka's mock cluster, on a free loopback port. It keeps only the last 5 MB of a partition,
// in memory, and creates any topic that a client asks about.
class MockCluster {
 public:
  MockCluster();
  ~MockCluster();

  std::string address() const;
  void CreateTopic(const std::string& name, int32_t partitions);

  // While unreachable it refuses connections, and keeps its records.
  void SetReachable(bool reachable);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::kafka
