#include "storage/store/database.h"

#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/sst_file_writer.h>

#include "storage/store/rocksdb_options.h"
#include "storage/store/rocksdb_status.h"

namespace freshet::storage {
namespace {

constexpr std::string_view kWriteTable = "write a table file";

// Blocks that are larger go to the kernel without being copied into the buffer first.
constexpr size_t kFileBufferBytes = size_t{64} << 10;

}  // namespace

Database::Database(const std::filesystem::path& directory, rocksdb::Env* env, size_t memory_bytes)
    : env_(env != nullptr ? *env : *rocksdb::Env::Default()), directory_(directory, env_) {
  RocksDbOptions options = MakeRocksDbOptions(env_, memory_bytes);
  max_file_bytes_ = options.max_file_bytes;
  options.database.create_if_missing = directory_.is_new();
  options.database.create_missing_column_families = directory_.is_new();
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = {
      {rocksdb::kDefaultColumnFamilyName, options.keyed},
      {"log", options.log},
      {"bulk", options.bulk}};

  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* rocks = nullptr;
  ThrowIfFailed(
      rocksdb::DB::Open(options.database, directory_.database_path(), families, &handles, &rocks),
      fmt::format("open data directory \"{}\"", directory.string()));
  rocks_.reset(rocks);
  for (rocksdb::ColumnFamilyHandle* handle : handles) handles_.emplace_back(handle);
  if (directory_.is_new()) directory_.FinishCreating();
}

Database::~Database() = default;

std::string Database::NewScratchFileName() {
  return directory_.scratch_path() / fmt::format("{}.sst", scratch_files_++);
}

Ingestion::Ingestion(Database& database, Family family) : database_(database), family_(family) {}

Ingestion::~Ingestion() {
  writer_.reset();
  // A file that resists goes when the directory is next opened.
  for (const std::string& file : files_) {
    database_.rocks().GetEnv()->DeleteFile(file).PermitUncheckedError();
  }
}

void Ingestion::Put(std::string_view key, std::string_view value) {
  ThrowIfFailed(Writer(key.size() + value.size()).Put(key, value), kWriteTable);
}

void Ingestion::Merge(std::string_view key, std::string_view value) {
  ThrowIfFailed(Writer(key.size() + value.size()).Merge(key, value), kWriteTable);
}

void Ingestion::Delete(std::string_view key) {
  ThrowIfFailed(Writer(key.size()).Delete(key), kWriteTable);
}

void Ingestion::DeleteRange(std::string_view first, std::string_view end) {
  ThrowIfFailed(Writer(first.size() + end.size()).DeleteRange(first, end), kWriteTable);
}

void Ingestion::EndFile() {
  if (!writer_) return;
  ThrowIfFailed(writer_->Finish(), kWriteTable);
  writer_.reset();
  file_bytes_ = 0;
}

void Ingestion::Finish() {
  EndFile();
  if (files_.empty()) return;
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;
  ThrowIfFailed(database_.rocks().IngestExternalFile(database_.handle(family_), files_, options),
                "add a table file");
  files_.clear();
}

rocksdb::SstFileWriter& Ingestion::Writer(size_t bytes) {
  if (file_bytes_ >= database_.max_file_bytes()) EndFile();
  if (!writer_) {
    rocksdb::ColumnFamilyHandle* const family = database_.handle(family_);
    const rocksdb::Options options = database_.rocks().GetOptions(family);
    rocksdb::EnvOptions file_options(options);
    file_options.writable_file_max_buffer_size = kFileBufferBytes;
    writer_ = std::make_unique<rocksdb::SstFileWriter>(file_options, options, family,
                                                       /*invalidate_page_cache=*/false);
    ThrowIfFailed(writer_->Open(files_.emplace_back(database_.NewScratchFileName())), kWriteTable);
  }
  file_bytes_ += bytes;
  bytes_ += bytes;
  return *writer_;
}

}  // namespace freshet::storage
