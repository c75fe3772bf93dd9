#include "storage/store/bulk_files.h"

#include <rocksdb/convenience.h>
#include <rocksdb/db.h>

#include <utility>

#include "storage/runtime/varint.h"
#include "storage/store/merged_reader.h"
#include "storage/store/rocksdb_status.h"
#include "storage/store/run_layer.h"

namespace freshet::storage {

SpilledLayer::SpilledLayer(const Database& database, BulkFilePtr file, size_t bytes,
                           RangeSet deleted)
    : DiskLayer(database, Family::kBulk, file->id, nullptr, std::move(deleted)),
      file_(std::move(file)),
      bytes_(bytes) {}

BulkFiles::BulkFiles(Database& database, std::function<void()> on_garbage)
    : database_(database), on_garbage_(std::move(on_garbage)) {
  rocksdb::ColumnFamilyMetaData family;
  database_.rocks().GetColumnFamilyMetaData(database_.handle(Family::kBulk), &family);
  for (const rocksdb::LevelMetaData& level : family.levels) {
    for (const auto& file : level.files) unclaimed_.insert(ReadBigEndian(file.smallestkey.data()));
  }
  if (!unclaimed_.empty()) next_id_ = *unclaimed_.rbegin() + 1;
}

BulkFilePtr BulkFiles::NewFile() { return Track(next_id_++); }

LayerPtr BulkFiles::Spill(std::span<const LayerPtr> layers) {
  MergedReader reader(layers);
  if (!reader.Next()) return std::make_shared<const Run>(EntryBlocks(), reader.deleted());

  BulkFilePtr file = NewFile();
  Ingestion ingestion(database_, Family::kBulk);
  std::string key = DiskKey(file->id);
  do {
    key.resize(kDiskPrefixBytes);
    ingestion.Put(key.append(reader.key()), reader.change());
  } while (reader.Next());
  ingestion.Finish();
  return std::make_shared<const SpilledLayer>(database_, std::move(file), ingestion.bytes(),
                                              reader.deleted());
}

BulkFilePtr BulkFiles::Claim(uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (unclaimed_.erase(id) == 0) {
    throw StorageError(StorageError::Kind::kDamaged,
                       fmt::format("the commit log is damaged: bulk file {} is missing", id));
  }
  return Track(id);
}

void BulkFiles::ReleaseUnclaimed() {
  const std::lock_guard lock(mutex_);
  garbage_.insert(garbage_.end(), unclaimed_.begin(), unclaimed_.end());
  unclaimed_.clear();
}

void BulkFiles::DeleteGarbage() {
  std::vector<std::string> bounds;
  {
    const std::lock_guard lock(mutex_);
    for (const uint64_t id : std::exchange(garbage_, {})) {
      bounds.push_back(DiskKey(id));
      bounds.push_back(DiskEnd(id));
    }
  }
  if (bounds.empty()) return;
  const std::vector<rocksdb::Slice> slices(bounds.begin(), bounds.end());
  std::vector<rocksdb::RangePtr> ranges;
  for (size_t i = 0; i < slices.size(); i += 2) ranges.emplace_back(&slices[i], &slices[i + 1]);
  // This passes over level 0, but no two of the files overlap, so none is ingested there.
  ThrowIfFailed(rocksdb::DeleteFilesInRanges(&database_.rocks(), database_.handle(Family::kBulk),
                                             ranges.data(), ranges.size()),
                "delete table files");
}

BulkFilePtr BulkFiles::Track(uint64_t id) {
  const auto release = [this](const BulkFile* released) {
    const std::unique_ptr<const BulkFile> file(released);
    {
      const std::lock_guard lock(mutex_);
      garbage_.push_back(file->id);
    }
    on_garbage_();
  };
  return {new BulkFile{id}, release};
}

}  // namespace freshet::storage
