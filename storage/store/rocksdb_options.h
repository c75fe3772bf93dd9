// How RocksDB is tuned for each of the store's three column families.
#pragma once

#include <rocksdb/options.h>

#include <cstddef>

namespace freshet::storage {

struct RocksDbOptions {
  rocksdb::DBOptions database;
  rocksdb::ColumnFamilyOptions keyed;
  rocksdb::ColumnFamilyOptions log;
  rocksdb::ColumnFamilyOptions bulk;
  size_t max_file_bytes = 0;  // Of a file that is written to be ingested.
};

// `memory_bytes` covers the block cache, with indexes and filters, the memtables and compaction.
RocksDbOptions MakeRocksDbOptions(rocksdb::Env& env, size_t memory_bytes);

}  // namespace freshet::storage
