#include "storage/store/entry_sort.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "storage/store/key_prefix.h"

namespace freshet::storage {
namespace {

// Up to this many entries, an insertion sort is quicker than counting.
constexpr size_t kFewEntries = 32;

// Keys that still tie after this many prefixes are compared whole, which bounds the recursion.
constexpr int kMaxRounds = 6;

bool KeyIsLess(const EntryRef& a, const EntryRef& b) {
  return KeyOfEntry(a.entry) < KeyOfEntry(b.entry);
}

// Loads the first eight bytes in which keys can differ. False if the keys are all the same.
bool LoadPrefixes(std::span<EntryRef> refs) {
  std::string_view common = KeyOfEntry(refs[0].entry);
  size_t longest = 0;
  for (const EntryRef& ref : refs) {
    const std::string_view key = KeyOfEntry(ref.entry);
    if (!key.starts_with(common)) common = CommonPrefix(common, key);
    longest = std::max(longest, key.size());
  }
  if (longest == common.size()) return false;
  for (EntryRef& ref : refs) ref.prefix = KeyPrefix(KeyOfEntry(ref.entry), common.size());
  return true;
}

void InsertionSortByPrefix(std::span<EntryRef> refs) {
  for (size_t i = 1; i < refs.size(); ++i) {
    const EntryRef moved = refs[i];
    size_t place = i;
    for (; place > 0 && moved.prefix < refs[place - 1].prefix; --place) {
      refs[place] = refs[place - 1];
    }
    refs[place] = moved;
  }
}

void RadixSortByPrefix(std::span<EntryRef> refs, std::span<EntryRef> spare) {
  uint64_t varying = 0;
  for (const EntryRef& ref : refs) varying |= ref.prefix ^ refs[0].prefix;

  std::span<EntryRef> from = refs;
  std::span<EntryRef> to = spare.first(refs.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xff) == 0) continue;
    std::array<size_t, 256> places{};
    for (const EntryRef& ref : from) ++places[ref.prefix >> shift & 0xff];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const EntryRef& ref : from) to[places[ref.prefix >> shift & 0xff]++] = ref;
    std::swap(from, to);
  }
  if (from.data() != refs.data()) std::ranges::copy(from, refs.begin());
}

void Sort(std::span<EntryRef> refs, std::span<EntryRef> spare, int round) {
  if (refs.size() < 2 || !LoadPrefixes(refs)) return;
  if (round == kMaxRounds) {
    std::ranges::stable_sort(refs, KeyIsLess);
    return;
  }
  if (refs.size() <= kFewEntries) {
    InsertionSortByPrefix(refs);
  } else {
    RadixSortByPrefix(refs, spare);
  }
  for (size_t first = 0; first < refs.size();) {
    size_t end = first + 1;
    while (end < refs.size() && refs[end].prefix == refs[first].prefix) ++end;
    if (end - first > 1) Sort(refs.subspan(first, end - first), spare, round + 1);
    first = end;
  }
}

}  // namespace

std::vector<EntryRef> SortEntries(const EntryBlocks& entries) {
  std::vector<EntryRef> refs;
  refs.reserve(entries.entries);
  entries.ForEach([&](const char* entry) { refs.push_back({0, entry}); });
  std::vector<EntryRef> spare(refs.size() > kFewEntries ? refs.size() : 0);
  Sort(refs, spare, 0);
  return refs;
}

}  // namespace freshet::storage
