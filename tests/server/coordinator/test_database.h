// The real coordinator and store on one thread, over a fake topic and a disk that can lose power.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "tests/server/coordinator/fake_topic.h"
#include "tests/storage/power_cut_disk.h"

namespace freshet {

// The outcome of a request, once epochs have run.
struct Ticket {
  Completion Completer() const;
  bool done() const { return outcome->has_value(); }
  std::string error() const;  // Empty for success.

  std::shared_ptr<std::optional<std::exception_ptr>> outcome =
      std::make_shared<std::optional<std::exception_ptr>>();
};

// The real time, moved by `offset`.
struct SkippingClock final : Clock {
  std::chrono::system_clock::time_point Wall() const override {
    return std::chrono::system_clock::now() + offset;
  }
  std::chrono::steady_clock::time_point Steady() const override {
    return std::chrono::steady_clock::now() + offset;
  }

  std::chrono::seconds offset{0};
};

class TestDatabase {
 public:
  // `memory_bytes` is for all but the store, so that it can be very small.
  TestDatabase(size_t memory_bytes, size_t workers);
  ~TestDatabase();

  Coordinator& coordinator() { return *coordinator_; }
  storage::Store& store() { return *store_; }
  FakeTopic& topic() { return topic_; }
  storage::PowerCutDisk& disk() { return disk_; }

  void Skip(std::chrono::seconds time) { clock_.offset += time; }

  // Loses what was not synced, and starts again with so many workers.
  void Crash(size_t workers);

  // Runs epochs until the request is answered, and returns its error.
  std::string Await(const Ticket& ticket);

  // Start begins a job's backfill, and Commit adds the relation. Create does all that is needed.
  RelationPtr Define(const std::string& create);
  Ticket Start(const RelationPtr& relation);
  Ticket Commit(CatalogChange change);
  RelationPtr Create(const std::string& create);

  // Changes a table by the rows of two queries, in one transaction.
  Ticket Write(const std::string& table, const std::string& removed, const std::string& added);
  std::string Flush();

  // Sorted, each as "(1, 2)".
  std::vector<std::string> Rows(const std::string& query);

 private:
  void Open(size_t workers);
  std::vector<Batch> Run(const std::string& query);

  std::filesystem::path directory_;
  SkippingClock clock_;
  MemoryBudget store_budget_{size_t{256} << 20};
  MemoryBudget budget_;
  storage::PowerCutDisk disk_;
  FakeTopic topic_;
  std::unique_ptr<WorkerPool> workers_;
  std::unique_ptr<storage::Store> store_;
  std::unique_ptr<Coordinator> coordinator_;
};

}  // namespace freshet
