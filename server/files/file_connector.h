// Sources and tables with connector = 'file'.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "server/connectors/reaper.h"
#include "server/connectors/source.h"
#include "server/files/file_access.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

class FileConnector final : public SourceConnector {
 public:
  FileConnector(const FileAccess& access, MemoryBudget& budget)  // Both outlive it.
      : access_(access), budget_(budget) {}

  UpstreamShape Describe(const Relation& source, const CancelToken& cancel) override;
  void Prepare(Relation& source, const CancelToken& cancel) override;
  OffsetRange Bounds(const Relation& source, const CancelToken& cancel) override;
  std::unique_ptr<SourceReader> Open(const RelationPtr& source, const Offsets& from,
                                     const std::vector<uint32_t>& columns,
                                     std::function<void()> ready) override;
  void Forget(RelationId /*source*/) override {}

 private:
  const FileAccess& access_;
  MemoryBudget& budget_;
  Reaper reaper_;
};

}  // namespace freshet
