// Finds the rows of a JoinSide that a batch from the other input matches, and hands on the pairs.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sql/dataflow/join_side.h"
#include "sql/dataflow/matchable_rows.h"
#include "sql/dataflow/time_queue.h"
#include "storage/store/bag.h"

namespace freshet {

// Keys are read from the store this many at a time, which bounds what one read can bring in.
inline constexpr size_t kKeysPerLoad = 32;

// Both ends are included.
struct TimeRange {
  int64_t first;
  int64_t last;
};

// A batch that came in by one port.
struct Arrival {
  size_t port;
  const Batch& changes;
  const HashedKeys& keys;
  const ByteRows& rows;

  // By row, if there are any. The rows in bags are then led by their times, which must be in this.
  std::span<const TimeRange> reach;
};

// Collects an arrival's matches, and hands them on in batches of bounded size. The matched rows
// must stay in place until Emit.
class Matches {
 public:
  Matches(const Arrival& arrival, std::span<const Type> matched_types, const CancelToken& cancel,
          Outlet outlet)
      : arrival_(arrival), matched_types_(matched_types), cancel_(cancel), outlet_(outlet) {}

  // Returns whether the bag has the mark of pages.
  bool AddBag(uint32_t row, std::string_view bag) {
    bool has_pages = false;
    storage::ForEachInBag(bag, [&](std::string_view matched, int64_t weight) {
      if (matched.empty()) {
        has_pages = true;
      } else if (arrival_.reach.empty()) {
        Add(row, matched, weight);
      } else if (const int64_t time = ReadTimeKey(matched);
                 time >= arrival_.reach[row].first && time <= arrival_.reach[row].last) {
        Add(row, matched.substr(sizeof time), weight);
      }
    });
    return has_pages;
  }

  void Emit();

 private:
  void Add(uint32_t row, std::string_view matched, int64_t matched_weight) {
    rows_.push_back(row);
    matched_.push_back(matched);
    weights_.push_back(PairWeight(arrival_.changes.weights[row], matched_weight));
    bytes_ += matched.size() + arrival_.rows[row].size();
    if (rows_.size() == kBatchRows || bytes_ > kBatchBytes) Emit();
  }

  const Arrival& arrival_;
  std::span<const Type> matched_types_;
  const CancelToken& cancel_;
  Outlet outlet_;
  std::vector<uint32_t> rows_;
  std::vector<std::string_view> matched_;
  std::vector<int64_t> weights_;
  size_t bytes_ = 0;
};

// `Sink` has the two methods of Matches.
template <typename Sink>
class SideProbe {
 public:
  SideProbe(JoinSide& side, Sink& matches) : side_(side), matches_(matches) {}

  // Gives each of `rows` the bags of its entry.
  void Run(std::span<const uint32_t> rows, std::span<const uint32_t> entries) && {
    for (size_t i = 0; i < rows.size(); ++i) {
      side_.Prefetch(entries, i);
      if (!side_.IsLoaded(entries[i])) {
        missed_.emplace_back(entries[i], rows[i]);
      } else if (matches_.AddBag(rows[i], side_.Read(entries[i]))) {
        paged_.emplace_back(entries[i], rows[i]);
      }
    }
    ProbeMissed();
    ProbePages();
    matches_.Emit();
  }

 private:
  // Pairs of an entry and a row that has its key.
  using Probes = std::vector<std::pair<uint32_t, uint32_t>>;

  void ProbeMissed() {
    std::sort(missed_.begin(), missed_.end());
    const size_t limit_bytes = side_.bytes() + kBatchBytes;
    std::vector<uint32_t> loaded;
    for (auto next = missed_.begin(); next != missed_.end();) {
      const size_t first = loaded.size();
      auto end = next;
      for (; end != missed_.end(); ++end) {
        if (loaded.size() > first && loaded.back() == end->first) continue;
        if (loaded.size() == first + kKeysPerLoad) break;
        loaded.push_back(end->first);
      }
      side_.Load(std::span(loaded).subspan(first));
      for (; next != end; ++next) {
        if (matches_.AddBag(next->second, side_.Read(next->first))) paged_.push_back(*next);
      }
      // The budget learns of a batch only at its end, so one batch may add only so much.
      if (side_.bytes() > limit_bytes) {
        matches_.Emit();
        for (const uint32_t entry : std::span(loaded).subspan(first)) side_.Unload(entry);
      }
    }
  }

  void ProbePages() {
    std::map<uint32_t, std::vector<uint32_t>> rows_by_entry;
    for (const auto& [entry, row] : paged_) rows_by_entry[entry].push_back(row);
    for (const auto& [entry, rows] : rows_by_entry) {
      for (storage::Cursor pages = side_.ScanPages(entry); pages.Next();) {
        for (const uint32_t row : rows) matches_.AddBag(row, pages.value());
        matches_.Emit();
      }
    }
  }

  JoinSide& side_;
  Sink& matches_;
  Probes missed_;
  Probes paged_;
};

}  // namespace freshet
