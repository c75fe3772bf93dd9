// A keyspace is a stack of layers. Each first deletes some ranges of what lies below it, and then
// changes keys (change.h). A layer is immutable, and is a run in memory or a part of RocksDB.
#pragma once

#include <forward_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "storage/store/key_range.h"
#include "storage/store/version.h"

namespace freshet::storage {

// Walks a layer's changes in key order.
class LayerReader {
 public:
  virtual ~LayerReader() = default;

  // Both return false past the last key. Seek comes first, and never goes back.
  virtual bool Seek(std::string_view first) = 0;
  virtual bool Next() = 0;

  std::string_view key() const { return key_; }
  std::string_view change() const { return change_; }

 protected:
  std::string_view key_;
  std::string_view change_;
};

// One key's way down a stack.
struct Probe {
  std::string_view key;
  uint64_t hash = 0;
  bool memory_only = false;
  bool needs_disk = false;                 // Set in place of an answer, if `memory_only`.
  std::forward_list<std::string> buffers;  // Own the changes that were read from RocksDB.
};

class Layer {
 public:
  explicit Layer(RangeSet deleted) : deleted_(std::move(deleted)) {}
  virtual ~Layer() = default;

  const RangeSet& deleted() const { return deleted_; }

  virtual bool in_memory() const = 0;
  virtual size_t bytes() const = 0;

  // The change to the probe's key; empty if there is none.
  virtual std::string_view Find(Probe& probe) const = 0;

  // The reader may stop at the end of `range`. It must not outlive the layer.
  virtual std::unique_ptr<LayerReader> NewReader(const KeyRange& range) const = 0;

  // Roughly how many bytes lie before `key`, or with none, how many there are. It reads no entries.
  virtual size_t BytesBefore(const std::optional<std::string>& key) const = 0;

  // The key that is `count` places before the end of `range`, or its start if it has fewer keys.
  virtual std::string KeyFromEnd(const KeyRange& range, size_t count) const = 0;

 private:
  RangeSet deleted_;
};

using LayersByKeyspace = std::map<KeyspaceId, Layers>;

inline size_t MemoryBytes(std::span<const LayerPtr> layers) {
  size_t bytes = 0;
  for (const LayerPtr& layer : layers) bytes += layer->in_memory() ? layer->bytes() : 0;
  return bytes;
}

}  // namespace freshet::storage
