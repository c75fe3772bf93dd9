// Every keyspace as of the last fold, a RocksDB entry for each key. It changes only by ingesting
// files, which carry a marker that says which commit they reach.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "storage/store/database.h"
#include "storage/store/version_contents.h"

namespace freshet::storage {

// One thread may fold while another reclaims.
class KeyedLayout {
 public:
  explicit KeyedLayout(Database& database);

  // What the last fold before this start left.
  std::shared_ptr<const Base> Load();

  // Writes the stacks of `contents` into the layout, atomically and durably.
  std::shared_ptr<const Base> Fold(const Version::Contents& contents);

  // Compacts away the deleted ranges that no Version reads any more. Left to itself, RocksDB would
  // keep their bytes until new writes happened to pass through them.
  void Reclaim();
  bool HasRangesToReclaim() const;

  // Makes a running Reclaim, and any later one, return soon.
  void StopReclaiming();

 private:
  struct DeadRange {
    KeyspaceId keyspace;
    KeyRange range;
    uint64_t sequence = 0;  // RocksDB's snapshots from this one on see it as deleted.
  };

  std::string EncodeMarker(uint64_t version, const std::set<KeyspaceId>& keyspaces,
                           const std::vector<DeadRange>& newly_dead) const;
  std::shared_ptr<const Base> NewBase(uint64_t version, const std::set<KeyspaceId>& keyspaces);
  bool Compact(const DeadRange& dead);

  Database& database_;
  mutable std::mutex mutex_;     // Guards `dead_`.
  std::vector<DeadRange> dead_;  // Oldest first.
};

}  // namespace freshet::storage
