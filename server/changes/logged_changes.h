// Walks a relation's change log in a published version, from older changes to newer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "sql/plan/plan.h"
#include "sql/types/batch.h"
#include "sql/types/epoch.h"
#include "storage/store/version.h"

namespace freshet {

// Only the sum of an epoch's changes has a meaning: a part may take back rows that never were. It
// keeps alive nothing of the version but this log.
class LoggedChanges {
 public:
  // Stands at the first batch that is later than `after`. `log` is a view of ChangeLogKeyspace.
  LoggedChanges(const storage::KeyspaceView& log, Epoch after);

  // Stands at the batch that had this `key`.
  static LoggedChanges At(const storage::KeyspaceView& log, std::string_view key) {
    return LoggedChanges(log.ScanFrom(key));
  }

  bool at_end() const { return at_end_; }
  void Next() { at_end_ = !cursor_.Next(); }

  // Of the batch at which it stands. Rows from before an ALTER TABLE get the added columns.
  Epoch epoch() const;
  std::string_view key() const { return cursor_.key(); }
  size_t stored_bytes() const { return cursor_.value().size(); }
  Batch Read(const Layout& layout, std::span<const uint32_t> columns) const;

 private:
  explicit LoggedChanges(storage::Cursor cursor) : cursor_(std::move(cursor)) { Next(); }

  storage::Cursor cursor_;
  bool at_end_ = false;
};

}  // namespace freshet
