// Holds changes until their transaction is whole: in memory at first, and past a limit in a file
// without a name, which a crash therefore does not leave behind.
#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <vector>

#include "server/connectors/changes.h"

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
    int64_t file_offset = 0;
    size_t chunk_bytes = 0;  // These two are what the file holds there.
    size_t kept_count = 0;
  };

  void WriteOut(Entry& entry);
  Upserts ReadBack(const Entry& entry);

  SpoolLimits limits_;
  std::deque<Entry> entries_;
  size_t memory_bytes_ = 0;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  int64_t file_bytes_ = 0;
  std::map<RelationId, std::vector<Type>> types_;  // Of the tables in the file.
};

}  // namespace freshet
