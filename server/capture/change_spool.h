// Holds changes until their transaction is whole: in memory at first, and past a limit in a
// scratch file.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "server/connectors/changes.h"
#include "server/connectors/scratch_file.h"

namespace freshet {

struct SpoolLimits {
  std::filesystem::path directory;
  size_t memory_bytes = 0;
};

// All is added before any is read. Throws SqlError when the disk fails.
class ChangeSpool final : public ChangeStream {
 public:
  explicit ChangeSpool(SpoolLimits limits) : limits_(std::move(limits)) {}

  // `place` is that of the last transaction in `change`. Of upserts, the first `earlier_rows`
  // belong to those before it.
  void Add(TableChange change, LogPlace place, size_t earlier_rows = 0);

  // Forgets the changes whose last transaction is before `place`.
  void DropBefore(LogPlace place);

  // Forgets what the transaction at `place` did to `table`.
  void DropTransaction(RelationId table, LogPlace place);

  bool empty() const { return entries_.empty(); }
  size_t memory_bytes() const { return memory_bytes_; }

  std::optional<TableChange> Next() override;

 private:
  struct Entry {
    TableChange change;  // Its upserts are empty if they are in the file.
    LogPlace place;
    size_t earlier_rows;
    bool only_earlier = false;
    ScratchFile::Extent chunk;
    ScratchFile::Extent kept;
  };

  void WriteOut(Entry& entry);
  Upserts ReadBack(const Entry& entry);

  SpoolLimits limits_;
  std::deque<Entry> entries_;
  size_t memory_bytes_ = 0;
  std::optional<ScratchFile> file_;
  std::map<RelationId, std::vector<Type>> types_;  // Of the tables in the file.
};

}  // namespace freshet
