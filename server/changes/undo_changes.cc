#include "server/changes/undo_changes.h"

#include <fmt/core.h>

#include <utility>

#include "server/changes/logged_changes.h"
#include "server/changes/net_changes.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/change_log.h"
#include "sql/dataflow/stored_rows.h"

namespace freshet {

ChangeUndoer::ChangeUndoer(MemoryBudget& budget, const std::filesystem::path& scratch,
                           const CancelToken& cancel)
    : budget_(budget), scratch_(scratch), cancel_(cancel), memory_(budget, MemoryUse::kQueries) {}

storage::KeyspaceView ChangeUndoer::RowsAsOf(const Relation& relation, Epoch epoch,
                                             const storage::Version& version) {
  storage::KeyspaceView rows = version.Keyspace(RowsKeyspace(relation.id));
  storage::RunBuilder undo;
  if (relation.layout.arrangement == Arrangement::kChunks) {
    UndoAppends(rows, epoch, undo);
  } else {
    UndoLog(relation.layout, version.Keyspace(ChangeLogKeyspace(relation.id)), epoch, undo);
  }
  if (undo.empty()) return rows;
  storage::RunPtr run = undo.Finish();
  finished_bytes_ += storage::RunBytes(*run);
  memory_.Resize(finished_bytes_);
  return rows.With(std::move(run));
}

// A chunk is stored under the epoch that added it.
void ChangeUndoer::UndoAppends(const storage::KeyspaceView& chunks, Epoch epoch,
                               storage::RunBuilder& run) {
  for (storage::Cursor later = chunks.ScanFrom(LogPosition{epoch + 1, 0}.Key()); later.Next();) {
    run.Delete(later.key());
    Reserve(run);
  }
}

// Summing first keeps a row that changed a million times from taking a million entries.
void ChangeUndoer::UndoLog(const Layout& layout, const storage::KeyspaceView& log, Epoch epoch,
                           storage::RunBuilder& run) {
  const NetShape shape{layout.types};
  const std::vector<uint32_t> columns = AllRows(layout.types.size());
  NetChanges net(shape, budget_, scratch_);
  for (LoggedChanges later(log, epoch); !later.at_end(); later.Next()) {
    cancel_.ThrowIfCancelled();
    net.Add(later.Read(layout, columns));
  }
  while (std::optional<Batch> changes = net.Next()) {
    for (int64_t& weight : changes->weights) weight = -weight;
    WriteRowChanges(layout, *changes, run);
    Reserve(run);
  }
}

// Finishing a run copies it.
void ChangeUndoer::Reserve(const storage::RunBuilder& run) {
  cancel_.ThrowIfCancelled();
  if (memory_.TryResize(finished_bytes_ + 2 * run.bytes())) return;
  throw SqlError(SqlState::kOutOfMemory, "out of memory")
      .WithDetail(fmt::format("The rows that have changed since that time take over {} MB.",
                              (finished_bytes_ + run.bytes()) >> 20))
      .WithHint("Ask for a later time, or start the server with more --memory.");
}

}  // namespace freshet
