// The open RocksDB, and the writing of table files for it to ingest.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/store/data_directory.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class SstFileWriter;
}  // namespace rocksdb

namespace freshet::storage {

enum class Family : uint8_t {
  kKeyed,  // Every keyspace as of the last fold.
  kLog,    // A record for each commit since.
  kBulk,   // Files that hold what is too large for a record.
};

// Thread-safe.
class Database {
 public:
  Database(const std::filesystem::path& directory, rocksdb::Env* env, size_t memory_bytes);
  ~Database();

  rocksdb::DB& rocks() const { return *rocks_; }
  rocksdb::ColumnFamilyHandle* handle(Family family) const {
    return handles_[static_cast<size_t>(family)].get();
  }

  size_t max_file_bytes() const { return max_file_bytes_; }
  std::string NewScratchFileName();

 private:
  rocksdb::Env& env_;
  DataDirectory directory_;
  std::unique_ptr<rocksdb::DB> rocks_;
  std::vector<std::unique_ptr<rocksdb::ColumnFamilyHandle>> handles_;  // By Family.
  size_t max_file_bytes_ = 0;
  std::atomic<uint64_t> scratch_files_ = 0;
};

// Writes keys, in rising order, to table files that join a family all at once. This passes by the
// write-ahead log, the memtable and its flush, each of which would copy every byte.
class Ingestion {
 public:
  Ingestion(Database& database, Family family);
  ~Ingestion();

  void Put(std::string_view key, std::string_view value);
  void Merge(std::string_view key, std::string_view value);
  void Delete(std::string_view key);

  // Affects no key that is written after it. No key written before it may lie in the range.
  void DeleteRange(std::string_view first, std::string_view end);

  size_t bytes() const { return bytes_; }  // Of all keys and values.

  // Large files also end by themselves.
  void EndFile();

  // Durable and atomic. Without it, nothing has changed.
  void Finish();

 private:
  rocksdb::SstFileWriter& Writer(size_t bytes);

  Database& database_;
  Family family_;
  std::vector<std::string> files_;
  std::unique_ptr<rocksdb::SstFileWriter> writer_;
  size_t file_bytes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace freshet::storage
