// Turns a stretch of a sink's change log into the batches that its writer takes.
#pragma once

#include <filesystem>
#include <functional>

#include "server/changes/logged_changes.h"
#include "server/changes/net_changes.h"
#include "server/connectors/sink.h"

namespace freshet {

class SinkBatches {
 public:
  using Take = std::function<void(const SinkBatch&)>;

  // The references outlive this. The changes up to `created` are the snapshot.
  SinkBatches(const Relation& sink, Epoch created, bool merges_versions, MemoryBudget& budget,
              const std::filesystem::path& scratch, const CancelToken& cancel);

  // Gives the changes from where `log` stands to the end of the epoch `last`.
  void Read(LoggedChanges& log, Epoch last, const Take& take) const;

 private:
  void Give(const Batch& net, Epoch version, const Take& take) const;
  std::vector<RowChange> Classify(const Batch& rows) const;

  const Relation& sink_;
  Epoch created_;
  bool merges_versions_;
  MemoryBudget& budget_;
  const std::filesystem::path& scratch_;
  const CancelToken& cancel_;
  NetShape shape_;
};

}  // namespace freshet
