// Finds a value by its rank among those that CollectedValues keeps of one group.
//
// Cost: the keys between a bookmark and the value. A changed row shifts any rank by at most one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/store/version.h"

namespace freshet {

struct Bookmark {
  std::string key;     // Without the group's; empty at its start. It need not be stored any more.
  int64_t before = 0;  // The sum of the weights under lesser keys.
};

class RankedValues {
 public:
  // Long bags that it reads are written to `shortened` in their short form, unless that is null.
  RankedValues(const storage::KeyspaceView& values, std::string_view group_key,
               storage::RunBuilder* shortened)
      : values_(values), group_key_(group_key), shortened_(shortened) {}

  int64_t WeightAt(std::string_view key) const;

  // Moves `bookmark` to the key that holds `rank`, and gives the bag's row. The rank counts from 0,
  // and is less than the sum of the weights.
  std::string Seek(int64_t rank, Bookmark& bookmark) const;

 private:
  int64_t Weigh(std::string_view key, std::string_view bag) const;
  void MoveBack(int64_t rank, Bookmark& bookmark) const;

  const storage::KeyspaceView& values_;
  std::string group_key_;
  storage::RunBuilder* shortened_;
};

// A bag that is only appended to has an entry for each copy of a value, and each read walks them
// all. If there are many, this puts their sums in their place. Nothing may be unstaged for `key`.
void ShortenIfLong(std::string_view key, std::string_view bag, storage::RunBuilder& run);

}  // namespace freshet
