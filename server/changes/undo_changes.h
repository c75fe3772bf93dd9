// Gives a relation's rows as they were, by taking back what its log says has happened since.
//
// Cost: reading the later log, and memory for its net change.
#pragma once

#include <filesystem>

#include "sql/catalog/relation.h"
#include "sql/types/cancel_token.h"
#include "sql/types/epoch.h"
#include "storage/runtime/memory_budget.h"
#include "storage/store/version.h"

namespace freshet {

// Owns the memory of the views that it gives.
class ChangeUndoer {
 public:
  // The arguments outlive this.
  ChangeUndoer(MemoryBudget& budget, const std::filesystem::path& scratch,
               const CancelToken& cancel);

  // `relation` is as `version` defines it, and its log there holds all that is later than `epoch`.
  // Throws 53200 past the memory budget.
  storage::KeyspaceView RowsAsOf(const Relation& relation, Epoch epoch,
                                 const storage::Version& version);

 private:
  void UndoAppends(const storage::KeyspaceView& chunks, Epoch epoch, storage::RunBuilder& run);
  void UndoLog(const Layout& layout, const storage::KeyspaceView& log, Epoch epoch,
               storage::RunBuilder& run);
  void Reserve(const storage::RunBuilder& run);

  MemoryBudget& budget_;
  const std::filesystem::path& scratch_;
  const CancelToken& cancel_;
  size_t finished_bytes_ = 0;
  Reservation memory_;
};

}  // namespace freshet
