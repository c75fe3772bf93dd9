#include "sql/dataflow/ranked_values.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "storage/runtime/check.h"
#include "storage/store/backward_cursor.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

// The store may have summed a bag while reading it, so its weight stands for its length.
constexpr int64_t kLongBagWeight = 64;

int64_t WeightOf(std::string_view bag) {
  int64_t sum = 0;
  storage::ForEachInBag(bag, [&](std::string_view /*row*/, int64_t weight) { sum += weight; });
  return sum;
}

// Written forms of one value are in the order of their bytes.
std::string RowAt(std::string_view bag, int64_t rank) {
  std::string sums;
  storage::AppendConsolidated(bag, sums);
  std::vector<std::pair<std::string_view, int64_t>> forms;
  storage::ForEachInBag(
      sums, [&](std::string_view row, int64_t weight) { forms.emplace_back(row, weight); });
  std::ranges::sort(forms);
  size_t form = 0;
  while (rank >= forms[form].second) rank -= forms[form++].second;
  return std::string(forms[form].first);
}

}  // namespace

void ShortenIfLong(std::string_view key, std::string_view bag, storage::RunBuilder& run) {
  if (WeightOf(bag) <= kLongBagWeight) return;
  std::string sums;
  storage::AppendConsolidated(bag, sums);
  run.Put(key, sums);
}

int64_t RankedValues::Weigh(std::string_view key, std::string_view bag) const {
  if (shortened_ != nullptr) ShortenIfLong(key, bag, *shortened_);
  return WeightOf(bag);
}

int64_t RankedValues::WeightAt(std::string_view key) const {
  const std::string stored_key = group_key_ + std::string(key);
  const std::optional<std::string> bag = values_.Get(stored_key);
  return bag ? Weigh(stored_key, *bag) : 0;
}

void RankedValues::MoveBack(int64_t rank, Bookmark& bookmark) const {
  storage::BackwardCursor cursor(values_, {group_key_, group_key_ + bookmark.key});
  while (bookmark.before > rank) {
    const bool found = cursor.Next();
    FRESHET_CHECK(found, "a group has lost values");
    bookmark.before -= Weigh(cursor.key(), cursor.value());
  }
  bookmark.key = cursor.key().substr(group_key_.size());
}

// In mid-step weights can be negative. Their sum still passes `rank` somewhere, and the same state
// gives the same row again when it is to be taken back.
std::string RankedValues::Seek(int64_t rank, Bookmark& bookmark) const {
  if (bookmark.before > rank) MoveBack(rank, bookmark);
  storage::Cursor cursor = values_.ScanFrom(group_key_ + bookmark.key);
  while (cursor.Next() && cursor.key().starts_with(group_key_)) {
    const int64_t weight = Weigh(cursor.key(), cursor.value());
    if (bookmark.before + weight > rank) {
      bookmark.key = cursor.key().substr(group_key_.size());
      return RowAt(cursor.value(), rank - bookmark.before);
    }
    bookmark.before += weight;
  }
  FRESHET_FAIL("a group has lost values");
}

}  // namespace freshet
