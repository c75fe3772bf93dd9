#include "sql/dataflow/match_counts.h"

#include <algorithm>
#include <string>
#include <utility>

#include "storage/runtime/varint.h"

namespace freshet {

void MatchCounts::Grow(bool known_absent) {
  const size_t first = counts_.size();
  counts_.resize(index_.size());
  if (known_absent || first == counts_.size()) return;
  std::vector<std::string_view> keys;
  for (size_t entry = first; entry < counts_.size(); ++entry)
    keys.push_back(index_.key(static_cast<uint32_t>(entry)));
  writer_.Head().MultiGet(keys, [&](size_t i, std::string_view stored) {
    Counts& counts = counts_[first + i];
    const char* in = stored.data();
    for (const size_t port : {0U, 1U}) {
      counts.rows[port] = UnZigZag(ReadVarint(in));
      counts.had_rows[port] = counts.rows[port] > 0;
    }
  });
}

void MatchCounts::Add(uint32_t entry, size_t port, int64_t weight) {
  counts_[entry].rows[port] += weight;
  if (!std::exchange(counts_[entry].changed, true)) changed_.push_back(entry);
}

std::array<std::vector<uint32_t>, 2> MatchCounts::Flush(size_t most_entries) {
  std::array<std::vector<uint32_t>, 2> flipped;
  std::string stored;
  const size_t left = changed_.size() - std::min(changed_.size(), most_entries);
  for (const uint32_t entry : std::span(changed_).subspan(left)) {
    Counts& counts = counts_[entry];
    counts.changed = false;
    stored.clear();
    for (const size_t port : {0U, 1U}) {
      const bool has_rows = counts.rows[port] > 0;
      if (std::exchange(counts.had_rows[port], has_rows) != has_rows)
        flipped[port].push_back(entry);
      AppendVarint(ZigZag(counts.rows[port]), stored);
    }
    if (IsEmpty(entry)) {
      writer_.run().Delete(index_.key(entry));
    } else {
      writer_.run().Put(index_.key(entry), stored);
    }
    writer_.StageIfLarge();
  }
  changed_.resize(left);
  writer_.Stage();
  return flipped;
}

void MatchCounts::Keep(std::span<const uint32_t> entries) {
  std::vector<Counts> kept;
  kept.reserve(entries.size());
  for (const uint32_t entry : entries) kept.push_back(counts_[entry]);
  counts_ = std::move(kept);
}

}  // namespace freshet
