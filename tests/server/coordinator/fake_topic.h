// A topic in memory, whose records are rows (k bigint, v bigint, at timestamp).
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "server/connectors/connectors.h"

namespace freshet {

class FakeTopic final : public Connectors {
 public:
  static constexpr int32_t kPartitions = 2;

  // A record without `v` has a misfit there.
  void Send(int32_t partition, int64_t k, std::optional<int64_t> v, Timestamp at = {});

  // Readers throw this from now on; with null they work again.
  void SetFailure(std::exception_ptr failure) { failure_ = std::move(failure); }

  int open_readers() const { return open_readers_; }

  // Records `first` to `end` of a partition.
  SourceChunk Read(int32_t partition, int64_t first, int64_t end,
                   const std::vector<uint32_t>& columns) const;

  void Prepare(Relation& /*source*/, const CancelToken& /*cancel*/) override {}
  OffsetRange Bounds(const Relation& source, const CancelToken& cancel) override;
  std::unique_ptr<SourceReader> Open(const RelationPtr& source, const Offsets& from,
                                     const std::vector<uint32_t>& columns,
                                     std::function<void()> ready) override;
  void Forget(RelationId /*source*/) override {}

  // It is no database, and has no secrets.
  UpstreamShape Describe(const Relation&, const CancelToken&) override { return {}; }
  std::vector<UpstreamTable> ListTables(const Relation&, const CancelToken&) override { return {}; }
  std::string Seal(std::string_view secret) override { return std::string(secret); }
  std::string Unseal(std::string_view sealed) override { return std::string(sealed); }
  std::unique_ptr<ChangeReader> OpenChanges(const RelationPtr&, LogPlace,
                                            std::vector<FollowedTable>,
                                            std::function<void()>) override {
    return nullptr;
  }
  void Release(const Relation& /*relation*/) override {}

 private:
  class Reader;
  struct Record {
    int64_t k;
    std::optional<int64_t> v;
    Timestamp at;
  };

  std::vector<std::vector<Record>> partitions_{kPartitions};
  std::exception_ptr failure_;
  int open_readers_ = 0;
};

}  // namespace freshet
