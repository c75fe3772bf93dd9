#include "storage/store/key_range.h"

#include <algorithm>
#include <utility>

#include "storage/runtime/varint.h"

namespace freshet::storage {

KeyRange KeyRange::WithPrefix(std::string_view prefix) {
  const size_t last = prefix.find_last_not_of('\xff');
  if (last == std::string_view::npos) return {.first = std::string(prefix)};
  std::string end(prefix.substr(0, last + 1));
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return {.first = std::string(prefix), .end = std::move(end)};
}

void RangeSet::Add(KeyRange range) {
  if (!range.EndsAfter(range.first)) return;
  const auto touched = std::ranges::partition_point(
      ranges_, [&](const KeyRange& other) { return other.end && *other.end < range.first; });
  auto beyond = touched;
  for (; beyond != ranges_.end() && (!range.end || beyond->first <= *range.end); ++beyond) {
    if (beyond->first < range.first) range.first = beyond->first;
    if (range.end && beyond->EndsAfter(*range.end)) range.end = beyond->end;
  }
  ranges_.insert(ranges_.erase(touched, beyond), std::move(range));
}

void RangeSet::Add(const RangeSet& other) {
  for (const KeyRange& range : other.ranges_) Add(range);
}

const KeyRange* RangeSet::Search(std::string_view key) const {
  const auto range = std::ranges::partition_point(
      ranges_, [&](const KeyRange& candidate) { return !candidate.EndsAfter(key); });
  return range != ranges_.end() && range->first <= key ? &*range : nullptr;
}

void RangeSet::AppendEncoded(std::string& out) const {
  AppendVarint(ranges_.size(), out);
  for (const KeyRange& range : ranges_) {
    AppendSized(range.first, out);
    AppendSized(range.end.value_or(""), out);  // No range ends at the empty key.
  }
}

RangeSet RangeSet::Decode(const char*& in) {
  RangeSet set;
  set.ranges_.resize(ReadVarint(in));
  for (KeyRange& range : set.ranges_) {
    range.first = ReadSized(in);
    if (const std::string_view end = ReadSized(in); !end.empty()) range.end = end;
  }
  return set;
}

}  // namespace freshet::storage
