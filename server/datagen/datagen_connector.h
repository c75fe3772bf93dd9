// The connector 'datagen'. It has one partition, whose offsets number the rows.
#pragma once

#include "server/connectors/source.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

class DatagenConnector final : public SourceConnector {
 public:
  explicit DatagenConnector(MemoryBudget& budget) : budget_(budget) {}  // It outlives this.

  UpstreamShape Describe(const Relation& source, const CancelToken& cancel) override;
  void Prepare(Relation& source, const CancelToken& cancel) override;

  // A bounded source holds all its rows, and any other those that are due.
  OffsetRange Bounds(const Relation& source, const CancelToken& cancel) override;

  std::unique_ptr<SourceReader> Open(const RelationPtr& source, const Offsets& from,
                                     const std::vector<uint32_t>& columns,
                                     std::function<void()> ready) override;
  void Forget(RelationId /*source*/) override {}

 private:
  MemoryBudget& budget_;
};

}  // namespace freshet
