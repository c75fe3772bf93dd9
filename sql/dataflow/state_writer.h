// Writes one keyspace of a job in runs of bounded size.
#pragma once

#include <algorithm>
#include <cstddef>

#include "sql/dataflow/operator.h"
#include "storage/store/run.h"

namespace freshet {

class StateWriter {
 public:
  StateWriter(const JobContext& context, storage::KeyspaceId keyspace)
      : store_(context.store),
        keyspace_(keyspace),
        limit_bytes_(
            std::min(context.budget.Share(MemoryUse::kRuns) / (8 * context.workers.workers()),
                     size_t{16} << 20)) {}

  storage::RunBuilder& run() { return run_; }
  size_t bytes() const { return run_.bytes(); }

  // What was staged so far; changes still in run() are not part of it.
  storage::KeyspaceView Head() const { return store_.Head(keyspace_); }

  void Stage() {
    if (!run_.empty()) store_.Stage(keyspace_, run_.Finish());
  }

  // Deletes the keys that start so, of those that were staged.
  void DeletePrefix(std::string_view prefix) {
    for (storage::Cursor cursor = Head().ScanPrefix(prefix); cursor.Next();)
      run_.Delete(cursor.key());
    StageIfLarge();
  }

  void StageIfLarge() {
    if (run_.bytes() > limit_bytes_) Stage();
  }

 private:
  storage::Store& store_;
  storage::KeyspaceId keyspace_;
  size_t limit_bytes_;
  storage::RunBuilder run_;
};

inline bool IsEmpty(const storage::KeyspaceView& keyspace) {
  return !keyspace.ScanPrefix("").Next();
}

}  // namespace freshet
