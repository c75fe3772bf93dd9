#include "server/capture/table_copier.h"

#include <pthread.h>

#include <utility>

#include "sql/dataflow/stored_rows.h"

namespace freshet {
namespace {

constexpr size_t kCopiedRunBytes = size_t{4} << 20;

}  // namespace

TableCopier::TableCopier(CapturedDatabase& database, std::vector<RelationPtr> tables,
                         ReaderQueue<ChangeSet>& queue)
    : database_(database), tables_(std::move(tables)), queue_(queue), thread_([this] { Run(); }) {}

TableCopier::Progress TableCopier::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

template <typename Change>
void TableCopier::Update(const Change& change) {
  const std::lock_guard lock(mutex_);
  change(progress_);
}

void TableCopier::Run() {
  pthread_setname_np(pthread_self(), "table-copier");
  try {
    const std::unique_ptr<UpstreamSnapshot> snapshot = database_.OpenSnapshot(tables_, cancel_);
    Update([&](Progress& progress) { progress.place = snapshot->place(); });
    for (const RelationPtr& table : tables_) {
      Update([&](Progress& progress) { progress.table = table->id; });
      if (std::string note = snapshot->Note(*table); !note.empty()) {
        auto spool = std::make_unique<ChangeSpool>(SpoolLimits());
        spool->Add({table->id, TableNote{std::move(note)}}, LogPlace());
        queue_.Push({.changes = std::move(spool)});
      }
      Copy(*table, *snapshot->Read(*table));
    }
    Update([](Progress& progress) { progress.is_done = true; });
  } catch (const std::exception&) {
    Update([](Progress& progress) { progress.failure = std::current_exception(); });
  }
}

// The rows are encoded and sorted here, which leaves the coordinator only to stage them.
void TableCopier::Copy(const Relation& table, BatchStream& rows) {
  storage::RunBuilder run;
  uint64_t count = 0;
  const auto hand_over = [&] {
    const size_t bytes = run.bytes();
    auto spool = std::make_unique<ChangeSpool>(SpoolLimits());
    spool->Add({table.id, CopiedRows{run.Finish()}}, LogPlace());
    queue_.Push({.changes = std::move(spool),
                 .memory_bytes = bytes,
                 .rows = std::exchange(count, 0),
                 .value_bytes = bytes});
  };
  while (const std::optional<Batch> batch = rows.Next()) {
    cancel_.ThrowIfCancelled();
    WriteRowChanges(table.layout, *batch, run);
    count += batch->size();
    if (run.bytes() >= kCopiedRunBytes) hand_over();
  }
  if (!run.empty()) hand_over();
}

}  // namespace freshet
