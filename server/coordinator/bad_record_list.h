// A source's entries in freshet.errors. Several readers can meet one record, and it is listed and
// counted once. The newest kMaxListed stay listed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "server/connectors/source.h"
#include "storage/runtime/clock.h"
#include "storage/store/store.h"

namespace freshet {

class BadRecordList {
 public:
  static constexpr size_t kMaxListed = 10'000;

  BadRecordList(const Relation& source, storage::Store& store, const Clock& clock);

  void Add(int32_t partition, std::span<const BadRecord> records);
  void Stage();

 private:
  void UnlistOldest();

  storage::KeyspaceId keyspace_;
  std::string topic_;
  storage::Store& store_;
  const Clock& clock_;
  storage::RunBuilder run_;
  std::map<int32_t, std::set<int64_t>> listed_;
  size_t listed_count_ = 0;
  int64_t count_ = 0;
  Offsets unlisted_before_;  // Bad records below these were counted, and are listed no more.
};

}  // namespace freshet
