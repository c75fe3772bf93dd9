// Turns RocksDB's statuses into StorageError.
#pragma once

#include <fmt/core.h>
#include <rocksdb/status.h>

#include <string_view>

#include "storage/store/store.h"

namespace freshet::storage {

// `action` follows "could not".
inline void ThrowIfFailed(const rocksdb::Status& status, std::string_view action) {
  if (status.ok()) return;
  auto kind = StorageError::Kind::kIo;
  if (status.IsNoSpace()) kind = StorageError::Kind::kDiskFull;
  if (status.IsCorruption()) kind = StorageError::Kind::kDamaged;
  throw StorageError(kind, fmt::format("could not {}: {}", action, status.ToString()));
}

}  // namespace freshet::storage
