#include "storage/store/disk_layer.h"

#include <rocksdb/db.h>

#include <utility>

#include "storage/runtime/varint.h"
#include "storage/store/rocksdb_status.h"

namespace freshet::storage {
namespace {

constexpr std::string_view kRead = "read from the data directory";

}  // namespace

std::string DiskKey(uint64_t id, std::string_view key) {
  std::string disk_key;
  disk_key.reserve(kDiskPrefixBytes + key.size());
  AppendBigEndian(id, disk_key);
  disk_key.push_back('\0');
  disk_key.append(key);
  return disk_key;
}

std::string DiskEnd(uint64_t id, const KeyRange& range) {
  if (range.end) return DiskKey(id, *range.end);
  std::string end = DiskKey(id);
  end.back() = '\1';
  return end;
}

class DiskLayer::Reader final : public LayerReader {
 public:
  Reader(const DiskLayer& layer, const KeyRange& range)
      : id_(layer.id_), end_(DiskEnd(id_, range)), end_slice_(end_) {
    rocksdb::ReadOptions options;
    options.snapshot = layer.snapshot_.get();
    options.iterate_upper_bound = &end_slice_;
    const Database& database = layer.database_;
    iterator_.reset(database.rocks().NewIterator(options, database.handle(layer.family_)));
  }

  bool Seek(std::string_view first) override {
    const std::string target = DiskKey(id_, first);
    if (target >= end_) return false;
    iterator_->Seek(target);
    return Load();
  }

  bool Next() override {
    iterator_->Next();
    return Load();
  }

 private:
  bool Load() {
    if (!iterator_->Valid()) {
      ThrowIfFailed(iterator_->status(), kRead);
      return false;
    }
    key_ = iterator_->key().ToStringView().substr(kDiskPrefixBytes);
    change_ = iterator_->value().ToStringView();
    return true;
  }

  uint64_t id_;
  std::string end_;
  rocksdb::Slice end_slice_;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

DiskLayer::DiskLayer(const Database& database, Family family, uint64_t id,
                     std::shared_ptr<const rocksdb::Snapshot> snapshot, RangeSet deleted)
    : Layer(std::move(deleted)),
      database_(database),
      family_(family),
      id_(id),
      snapshot_(std::move(snapshot)) {}

std::string_view DiskLayer::Find(Probe& probe) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot_.get();
  if (probe.memory_only) options.read_tier = rocksdb::kBlockCacheTier;
  std::string change;
  const rocksdb::Status status =
      database_.rocks().Get(options, database_.handle(family_), DiskKey(id_, probe.key), &change);
  if (status.IsNotFound()) return {};
  // Where it would have to read, RocksDB may also report success with no value.
  if (probe.memory_only && (status.IsIncomplete() || (status.ok() && change.empty()))) {
    probe.needs_disk = true;
    return {};
  }
  ThrowIfFailed(status, kRead);
  return probe.buffers.emplace_front(std::move(change));
}

std::unique_ptr<LayerReader> DiskLayer::NewReader(const KeyRange& range) const {
  return std::make_unique<Reader>(*this, range);
}

size_t DiskLayer::BytesBefore(const std::optional<std::string>& key) const {
  const std::string first = DiskKey(id_);
  const std::string end = DiskEnd(id_, {.end = key});
  const rocksdb::Range range(first, end);
  uint64_t bytes = 0;
  ThrowIfFailed(database_.rocks().GetApproximateSizes(database_.handle(family_), &range, 1, &bytes),
                kRead);
  return bytes;
}

std::string DiskLayer::KeyFromEnd(const KeyRange& range, size_t count) const {
  const std::string first = DiskKey(id_, range.first);
  const std::string end = DiskEnd(id_, range);
  const rocksdb::Slice first_slice(first);
  const rocksdb::Slice end_slice(end);
  rocksdb::ReadOptions options;
  options.snapshot = snapshot_.get();
  options.iterate_lower_bound = &first_slice;
  options.iterate_upper_bound = &end_slice;
  const std::unique_ptr<rocksdb::Iterator> iterator(
      database_.rocks().NewIterator(options, database_.handle(family_)));
  iterator->SeekToLast();
  for (size_t passed = 1; passed < count && iterator->Valid(); ++passed) iterator->Prev();
  ThrowIfFailed(iterator->status(), kRead);
  if (!iterator->Valid()) return range.first;
  return std::string(iterator->key().ToStringView().substr(kDiskPrefixBytes));
}

}  // namespace freshet::storage
