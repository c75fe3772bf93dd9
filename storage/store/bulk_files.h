// Table files that are written once and deleted whole: the runs of a large commit, and staged
// changes that did not fit in memory. A file means nothing until a commit's record names it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "storage/store/disk_layer.h"

namespace freshet::storage {

// When the last pointer to it goes, the file is garbage. A very large one is stored as several
// table files with the one id.
struct BulkFile {
  uint64_t id;
};
using BulkFilePtr = std::shared_ptr<const BulkFile>;

class SpilledLayer final : public DiskLayer {
 public:
  SpilledLayer(const Database& database, BulkFilePtr file, size_t bytes, RangeSet deleted);

  const BulkFilePtr& file() const { return file_; }
  size_t bytes() const override { return bytes_; }

 private:
  BulkFilePtr file_;
  size_t bytes_;
};

// Thread-safe. It outlives its files.
class BulkFiles {
 public:
  // `on_garbage` runs on whichever thread lets go of a file, which may be one that must not wait.
  BulkFiles(Database& database, std::function<void()> on_garbage);

  // An id for a file that the caller then ingests, with keys made by DiskKey.
  BulkFilePtr NewFile();

  // One layer on disk with the effect of `layers`.
  LayerPtr Spill(std::span<const LayerPtr> layers);

  // Recovery claims each file that the log names. What is left belongs to no commit.
  BulkFilePtr Claim(uint64_t id);
  void ReleaseUnclaimed();

  void DeleteGarbage();

 private:
  BulkFilePtr Track(uint64_t id);

  Database& database_;
  std::function<void()> on_garbage_;
  std::atomic<uint64_t> next_id_ = 1;
  std::mutex mutex_;  // Guards the two below.
  std::set<uint64_t> unclaimed_;
  std::vector<uint64_t> garbage_;
};

}  // namespace freshet::storage
