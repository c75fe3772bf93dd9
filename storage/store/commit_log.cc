#include "storage/store/commit_log.h"

#include <rocksdb/db.h>

#include <algorithm>
#include <utility>

#include "storage/runtime/varint.h"
#include "storage/store/rocksdb_status.h"
#include "storage/store/run_layer.h"

namespace freshet::storage {
namespace {

// A file costs several syncs; the write-ahead log costs three more copies and a slow checksum.
constexpr size_t kBulkCommitBytes = size_t{1} << 20;

constexpr std::string_view kReadLog = "read the commit log";
constexpr std::string_view kTrimLog = "trim the commit log";

// These values are stored.
enum class LayerKind : char { kRun = 1, kSpilled = 2 };

std::string RecordKey(uint64_t version) {
  std::string key;
  AppendBigEndian(version, key);
  return key;
}

// Writes the blocks of a commit's runs, in order: to `file`, or without one into the record.
class BlockWriter {
 public:
  BlockWriter(Database& database, const BulkFile* file)
      : file_(file), ingestion_(database, Family::kBulk) {}

  void Write(std::string_view block, std::string& record) {
    if (file_ == nullptr) {
      AppendSized(block, record);
    } else {
      ingestion_.Put(DiskKey(file_->id, RecordKey(written_++)), block);
    }
  }

  // Returns the size of the file.
  size_t Finish() {
    ingestion_.Finish();
    return ingestion_.bytes();
  }

 private:
  const BulkFile* file_;
  Ingestion ingestion_;
  uint64_t written_ = 0;
};

class BlockReader {
 public:
  BlockReader(const Database& database, const BulkFile* file) : database_(database), file_(file) {}

  std::string Read(const char*& record) {
    if (file_ == nullptr) return std::string(ReadSized(record));
    rocksdb::ReadOptions options;
    options.fill_cache = false;
    std::string block;
    ThrowIfFailed(database_.rocks().Get(options, database_.handle(Family::kBulk),
                                        DiskKey(file_->id, RecordKey(read_++)), &block),
                  kReadLog);
    file_bytes_ += block.size();
    return block;
  }

  size_t file_bytes() const { return file_bytes_; }

 private:
  const Database& database_;
  const BulkFile* file_;
  uint64_t read_ = 0;
  size_t file_bytes_ = 0;
};

size_t BlockBytes(const LayersByKeyspace& changes) {
  size_t bytes = 0;
  for (const auto& [keyspace, layers] : changes) {
    for (const LayerPtr& layer : layers) {
      const auto* run = dynamic_cast<const Run*>(layer.get());
      if (run == nullptr) continue;
      for (const std::string& block : run->entries().blocks) bytes += block.size();
    }
  }
  return bytes;
}

void EncodeRun(const Run& run, BlockWriter& blocks, std::string& record) {
  record.push_back(static_cast<char>(LayerKind::kRun));
  AppendVarint(run.entries().entries, record);
  AppendVarint(run.entries().blocks.size(), record);
  for (const std::string& block : run.entries().blocks) blocks.Write(block, record);
}

LayerPtr DecodeRun(const char*& in, BlockReader& blocks, RangeSet deleted) {
  EntryBlocks entries;
  entries.entries = ReadVarint(in);
  entries.blocks.resize(ReadVarint(in));
  for (std::string& block : entries.blocks) block = blocks.Read(in);
  return std::make_shared<const Run>(std::move(entries), std::move(deleted));
}

}  // namespace

CommitLog::CommitLog(Database& database, BulkFiles& bulk_files)
    : database_(database), bulk_files_(bulk_files) {}

void CommitLog::Append(uint64_t version, const LayersByKeyspace& changes) {
  Logged logged{.version = version};
  const std::string record = Encode(changes, logged);
  // A write that reports failure may yet be on disk, so its files are kept in either case.
  Remember(std::move(logged));
  rocksdb::WriteOptions options;
  options.sync = true;
  ThrowIfFailed(
      database_.rocks().Put(options, database_.handle(Family::kLog), RecordKey(version), record),
      "write to the commit log");
}

void CommitLog::Replay(uint64_t folded, const std::function<void(const LayersByKeyspace&)>& apply) {
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  const std::unique_ptr<rocksdb::Iterator> records(
      database_.rocks().NewIterator(options, database_.handle(Family::kLog)));
  uint64_t version = folded + 1;
  for (records->Seek(RecordKey(version)); records->Valid(); records->Next(), ++version) {
    if (records->key() != RecordKey(version)) {
      throw StorageError(StorageError::Kind::kDamaged,
                         fmt::format("the commit log is damaged: commit {} is missing", version));
    }
    Logged logged{.version = version};
    const LayersByKeyspace changes = Decode(records->value().ToStringView(), logged);
    Remember(std::move(logged));
    apply(changes);
  }
  ThrowIfFailed(records->status(), kReadLog);
}

void CommitLog::Trim(uint64_t folded) {
  {
    const std::lock_guard lock(mutex_);
    for (; !commits_.empty() && commits_.front().version <= folded; commits_.pop_front()) {
      bytes_ -= commits_.front().bytes;
    }
  }
  // Records leave the write-ahead log only by way of a table file.
  rocksdb::FlushOptions options;
  options.allow_write_stall = true;
  ThrowIfFailed(database_.rocks().Flush(options, database_.handle(Family::kLog)), kTrimLog);
  DeleteRecordFiles(folded);
}

size_t CommitLog::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

std::string CommitLog::Encode(const LayersByKeyspace& changes, Logged& logged) {
  const BulkFilePtr file =
      BlockBytes(changes) >= kBulkCommitBytes ? bulk_files_.NewFile() : nullptr;
  if (file) logged.files.push_back(file);
  BlockWriter blocks(database_, file.get());

  std::string record;
  AppendVarint(file ? file->id : 0, record);
  for (const auto& [keyspace, layers] : changes) {
    for (const LayerPtr& layer : layers) {
      AppendVarint(static_cast<uint64_t>(keyspace), record);
      layer->deleted().AppendEncoded(record);
      if (const auto* spilled = dynamic_cast<const SpilledLayer*>(layer.get())) {
        record.push_back(static_cast<char>(LayerKind::kSpilled));
        AppendVarint(spilled->file()->id, record);
        AppendVarint(spilled->bytes(), record);
        logged.files.push_back(spilled->file());
        logged.bytes += spilled->bytes();
      } else {
        EncodeRun(dynamic_cast<const Run&>(*layer), blocks, record);
      }
    }
  }
  logged.bytes += record.size() + blocks.Finish();
  return record;
}

LayersByKeyspace CommitLog::Decode(std::string_view record, Logged& logged) {
  const char* in = record.data();
  const uint64_t file_id = ReadVarint(in);
  const BulkFilePtr file = file_id != 0 ? bulk_files_.Claim(file_id) : nullptr;
  if (file) logged.files.push_back(file);
  BlockReader blocks(database_, file.get());

  LayersByKeyspace changes;
  while (in != record.data() + record.size()) {
    Layers& layers = changes[KeyspaceId{ReadVarint(in)}];
    RangeSet deleted = RangeSet::Decode(in);
    if (static_cast<LayerKind>(*in++) == LayerKind::kSpilled) {
      logged.files.push_back(bulk_files_.Claim(ReadVarint(in)));
      const size_t bytes = ReadVarint(in);
      logged.bytes += bytes;
      layers.push_back(std::make_shared<const SpilledLayer>(database_, logged.files.back(), bytes,
                                                            std::move(deleted)));
    } else {
      layers.push_back(DecodeRun(in, blocks, std::move(deleted)));
    }
  }
  logged.bytes += record.size() + blocks.file_bytes();
  return changes;
}

void CommitLog::Remember(Logged logged) {
  const std::lock_guard lock(mutex_);
  bytes_ += logged.bytes;
  commits_.push_back(std::move(logged));
}

void CommitLog::DeleteRecordFiles(uint64_t folded) {
  rocksdb::ColumnFamilyMetaData family;
  database_.rocks().GetColumnFamilyMetaData(database_.handle(Family::kLog), &family);
  // Never compacted, they all stay in level 0, from which RocksDB deletes only the oldest.
  std::vector<rocksdb::SstFileMetaData> files = family.levels.front().files;
  std::ranges::sort(files, {}, &rocksdb::SstFileMetaData::largestkey);
  for (const rocksdb::SstFileMetaData& file : files) {
    if (file.largestkey > RecordKey(folded)) break;
    ThrowIfFailed(database_.rocks().DeleteFile(file.name), kTrimLog);
  }
}

}  // namespace freshet::storage
