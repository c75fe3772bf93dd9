// The names of the files in a table's log.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace freshet::delta {

inline constexpr std::string_view kLogFolder = "_delta_log/";

// Within kLogFolder. Every file of `version` or later sorts after its prefix.
std::string VersionPrefix(int64_t version);
std::string CommitName(int64_t version);

struct Checkpoint {
  int64_t version = -1;
  std::vector<std::string> names;  // Its parts, which are JSON or Parquet.
};

// What a listing of the log tells. Names may come in any order.
class LogListing {
 public:
  void Add(std::string_view name);

  int64_t last_version() const { return last_version_; }  // -1 if there is no table.
  const Checkpoint& last_checkpoint() const { return last_checkpoint_; }  // That has all its parts.

 private:
  int64_t last_version_ = -1;
  Checkpoint last_checkpoint_;
  std::map<std::pair<int64_t, size_t>, std::set<std::string>> parts_;  // By version and count.
};

}  // namespace freshet::delta
