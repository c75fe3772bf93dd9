// The real file system, but with a power switch: a cut loses every byte that was not synced.
// Creating, renaming and deleting a file count as durable at once.
#pragma once

#include <cstdint>
#include <memory>

namespace rocksdb {
class Env;
}

namespace freshet::storage {

// Thread-safe. It outlives the stores that use it.
class PowerCutDisk {
 public:
  PowerCutDisk();
  ~PowerCutDisk();

  rocksdb::Env* env();

  // From now on every change fails, so that shutting down cannot save anything.
  void CutPower();

  // Cuts the power once `changes` more writes, syncs, renames and the like have been made.
  void CutPowerAfter(int64_t changes);

  // Call it when the store is closed. Drops the unsynced bytes, and lets changes succeed again.
  void Restore();

  // As Restore, but half of each file's unsynced bytes had reached the disk.
  void RestoreTorn();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet::storage
