#include "wire/delta/log_names.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace freshet::delta {

std::string VersionPrefix(int64_t version) { return fmt::format("{:020}", version); }
std::string CommitName(int64_t version) { return VersionPrefix(version) + ".json"; }

// N.json is a commit. A checkpoint is N.checkpoint.parquet, N.checkpoint.UUID.json or .parquet, or
// several of N.checkpoint.PART.PARTS.parquet.
void LogListing::Add(std::string_view name) {
  const std::vector<std::string> words = absl::StrSplit(std::string(name), '.');
  int64_t version = 0;
  if (words.size() < 2 || !absl::SimpleAtoi(words[0], &version)) return;
  if (version < 0 || version == INT64_MAX || words[0] != VersionPrefix(version)) return;
  if (name == CommitName(version)) last_version_ = std::max(last_version_, version);

  if (words[1] != "checkpoint" || (words.back() != "parquet" && words.back() != "json")) return;
  size_t count = 1;
  if (words.size() > 5 || (words.size() == 5 && !absl::SimpleAtoi(words[3], &count))) return;
  if (version <= last_checkpoint_.version) return;
  std::set<std::string>& parts = parts_[{version, count}];
  parts.emplace(name);
  if (parts.size() != count) return;
  last_checkpoint_ = {version, {parts.begin(), parts.end()}};
  last_version_ = std::max(last_version_, version);
  parts_.erase(parts_.begin(), parts_.lower_bound({version + 1, 0}));
}

}  // namespace freshet::delta
