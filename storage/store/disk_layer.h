// The layer that is in RocksDB: the keys of a family that start with one id. It is a keyspace of
// the keyed layout, or staged changes that were spilled.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/store/database.h"
#include "storage/store/layer.h"

namespace rocksdb {
class Snapshot;
}

namespace freshet::storage {

// A key in RocksDB is the id in big-endian, a zero byte, and then the layer's key.
inline constexpr size_t kDiskPrefixBytes = 9;
std::string DiskKey(uint64_t id, std::string_view key = {});
std::string DiskEnd(uint64_t id, const KeyRange& range = {});

class DiskLayer : public Layer {
 public:
  // Without a snapshot, the keys must never change.
  DiskLayer(const Database& database, Family family, uint64_t id,
            std::shared_ptr<const rocksdb::Snapshot> snapshot, RangeSet deleted = {});

  bool in_memory() const final { return false; }
  size_t bytes() const override { return 0; }
  std::string_view Find(Probe& probe) const final;
  std::unique_ptr<LayerReader> NewReader(const KeyRange& range) const final;
  size_t BytesBefore(const std::optional<std::string>& key) const final;
  std::string KeyFromEnd(const KeyRange& range, size_t count) const final;

 private:
  class Reader;

  const Database& database_;
  Family family_;
  uint64_t id_;
  std::shared_ptr<const rocksdb::Snapshot> snapshot_;
};

}  // namespace freshet::storage
