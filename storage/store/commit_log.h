// The commits since the last fold. Each is one record, written with one sync; docs/storage.md has
// its format. The runs of a large commit go to a bulk file first, and its record names the file.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "storage/store/bulk_files.h"
#include "storage/store/database.h"
#include "storage/store/layer.h"

namespace freshet::storage {

// One thread may append while another trims.
class CommitLog {
 public:
  CommitLog(Database& database, BulkFiles& bulk_files);

  // Durable when it returns.
  void Append(uint64_t version, const LayersByKeyspace& changes);

  // Calls apply(changes) for each commit after `folded`. `apply` may trim.
  void Replay(uint64_t folded, const std::function<void(const LayersByKeyspace&)>& apply);

  // Lets go of the commits up to and including `folded`.
  void Trim(uint64_t folded);

  // Of the commits not yet trimmed, with their files.
  size_t bytes() const;

 private:
  struct Logged {
    uint64_t version = 0;
    size_t bytes = 0;
    std::vector<BulkFilePtr> files;
  };

  std::string Encode(const LayersByKeyspace& changes, Logged& logged);
  LayersByKeyspace Decode(std::string_view record, Logged& logged);
  void Remember(Logged logged);
  void DeleteRecordFiles(uint64_t folded);

  Database& database_;
  BulkFiles& bulk_files_;
  mutable std::mutex mutex_;  // Guards the two below.
  std::deque<Logged> commits_;
  size_t bytes_ = 0;
};

}  // namespace freshet::storage
