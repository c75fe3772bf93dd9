#include "sql/dataflow/paged_rows.h"

#include <algorithm>
#include <utility>

#include "storage/runtime/check.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// A change writes its whole page again, and a page costs a read.
constexpr size_t kMaxPageEntries = 64;
constexpr size_t kMaxPageKeyBytes = size_t{16} << 10;

constexpr size_t kMaxOpenPages = 256;
constexpr size_t kMaxOpenBytes = size_t{2} << 20;

Page Decode(std::string_view upper, std::string_view stored) {
  Page page{.upper = upper};
  if (stored.empty()) return page;
  const char* in = stored.data();
  page.note = ReadSized(in);
  page.lower = ReadSized(in);
  const size_t entries = ReadVarint(in);
  page.entries.reserve(entries + 2);
  page.entries.resize(entries);
  for (PageEntry& entry : page.entries) {
    entry.key.bytes = ReadSized(in);
    entry.key.order_size = ReadVarint(in);
    entry.weight = entry.saved_weight = UnZigZag(ReadVarint(in));
    entry.results = ReadSized(in);
  }
  return page;
}

size_t SizedBytes(std::string_view bytes) { return VarintSize(bytes.size()) + bytes.size(); }

char* WriteSized(std::string_view bytes, char* out) {
  return std::ranges::copy(bytes, WriteVarint(bytes.size(), out)).out;
}

std::string Encode(const Page& page) {
  size_t size = SizedBytes(page.note) + SizedBytes(page.lower) + VarintSize(page.entries.size());
  for (const PageEntry& entry : page.entries) {
    size += SizedBytes(entry.key.bytes) + VarintSize(entry.key.order_size) +
            VarintSize(ZigZag(entry.weight)) + SizedBytes(entry.results);
  }
  std::string stored(size, '\0');
  char* out = WriteSized(page.lower, WriteSized(page.note, stored.data()));
  out = WriteVarint(page.entries.size(), out);
  for (const PageEntry& entry : page.entries) {
    out = WriteVarint(entry.key.order_size, WriteSized(entry.key.bytes, out));
    out = WriteSized(entry.results, WriteVarint(ZigZag(entry.weight), out));
  }
  return stored;
}

bool IsAboveLowerBound(std::string_view key, const Page& page) {
  return page.lower.empty() || key > page.lower;
}

bool IsFull(const Page& page) {
  if (page.entries.size() >= kMaxPageEntries) return true;
  // Halves of two entries or more never have an empty key, which would mean no bound, as a bound.
  return page.entries.size() >= 4 &&
         page.entries.size() * page.entries.back().key.bytes.size() > kMaxPageKeyBytes;
}

std::string_view KeyOf(const PageEntry& entry) { return entry.key.bytes; }

}  // namespace

PagedRows::PagedRows(std::string_view partition, std::string& last_page, StateWriter& writer)
    : partition_(partition),
      stored_last_(last_page),
      writer_(writer),
      last_(Decode({}, last_page)) {}

std::string_view PagedRows::NoteOf(std::string_view stored_page) {
  const char* in = stored_page.data();
  return stored_page.empty() ? std::string_view() : ReadSized(in);
}

bool PagedRows::IsLarge() const {
  return others_.size() > kMaxOpenPages || arena_.bytes() > kMaxOpenBytes;
}

std::string PagedRows::StoreKey(std::string_view upper) const {
  return std::string(partition_).append(1, '\0').append(upper);
}

Page& PagedRows::Open(std::string_view upper, std::string_view stored) {
  upper = Keep(upper);
  return others_[upper] = Decode(upper, Keep(stored));
}

Page& PagedRows::PageOf(std::string_view key) {
  if (IsAboveLowerBound(key, last_)) return last_;
  const auto open = others_.lower_bound(key);
  if (open != others_.end() && IsAboveLowerBound(key, open->second)) return open->second;
  storage::Cursor cursor = writer_.Head().ScanFrom(StoreKey(key));
  const bool found = cursor.Next() && cursor.key().starts_with(partition_);
  FRESHET_CHECK(found, "a partition has lost a page");
  return Open(cursor.key().substr(partition_.size() + 1), cursor.value());
}

Page* PagedRows::PageBefore(const Page& page) {
  if (page.lower.empty()) return nullptr;
  if (const auto open = others_.find(page.lower); open != others_.end()) return &open->second;
  const std::optional<std::string> stored = writer_.Head().Get(StoreKey(page.lower));
  FRESHET_CHECK(stored.has_value(), "a partition has lost a page");
  return &Open(page.lower, *stored);
}

Page* PagedRows::PageAfter(const Page& page) {
  return page.upper.empty() ? nullptr : &PageOf(std::string(page.upper) + '\0');
}

PagePlace PagedRows::Before(std::string_view key) {
  Page& page = PageOf(key);
  const auto entry = std::ranges::lower_bound(page.entries, key, {}, KeyOf);
  return {&page, static_cast<size_t>(entry - page.entries.begin())};
}

PagePlace PagedRows::After(std::string_view key) {
  Page& page = PageOf(key);
  const auto entry = std::ranges::upper_bound(page.entries, key, {}, KeyOf);
  return {&page, static_cast<size_t>(entry - page.entries.begin())};
}

PageEntry* PagedRows::Next(PagePlace& place) {
  while (place.index == place.page->entries.size()) {
    Page* next = PageAfter(*place.page);
    if (next == nullptr) return nullptr;
    place = {next, 0};
  }
  return &place.page->entries[place.index++];
}

PageEntry* PagedRows::Previous(PagePlace& place) {
  while (place.index == 0) {
    Page* previous = PageBefore(*place.page);
    if (previous == nullptr) return nullptr;
    place = {previous, previous->entries.size()};
  }
  return &place.page->entries[--place.index];
}

const PageEntry* PagedRows::Find(std::string_view key) {
  const auto [page, index] = Before(key);
  const bool found = index < page->entries.size() && KeyOf(page->entries[index]) == key;
  return found ? &page->entries[index] : nullptr;
}

PageEntry& PagedRows::Upsert(RowKey key) {
  const auto [page, index] = Before(key.bytes);
  page->changed = true;
  std::vector<PageEntry>& entries = page->entries;
  if (index < entries.size() && KeyOf(entries[index]) == key.bytes) return entries[index];
  if (!IsFull(*page))
    return *entries.insert(entries.begin() + static_cast<ptrdiff_t>(index), {key});
  Split(*page);
  return Upsert(key);
}

void PagedRows::Split(Page& page) {
  const auto middle = page.entries.begin() + std::ssize(page.entries) / 2;
  const std::string_view bound = KeyOf(middle[-1]);
  others_[bound] = {.lower = std::exchange(page.lower, bound),
                    .upper = bound,
                    .entries = {page.entries.begin(), middle},
                    .changed = true};
  page.entries.erase(page.entries.begin(), middle);
}

// `next` takes over the range of `page`.
void PagedRows::Remove(Page& page, Page& next) {
  next.lower = page.lower;
  next.changed = true;
  const std::string_view upper = page.upper;
  writer_.run().Delete(StoreKey(upper));
  others_.erase(upper);
}

PageEntry* PagedRows::Back() {
  while (last_.entries.empty()) {
    Page* previous = PageBefore(last_);
    if (previous == nullptr) return nullptr;
    last_.entries = std::move(previous->entries);
    Remove(*previous, last_);
  }
  return &last_.entries.back();
}

void PagedRows::PopBack() {
  last_.entries.pop_back();
  last_.changed = true;
}

void PagedRows::Prune() {
  std::vector<Page*> emptied;
  ForEachOpenPage([&](Page& page) {
    if (!page.changed) return;
    std::erase_if(page.entries, [](const PageEntry& entry) {
      return entry.weight == 0 && entry.results.empty();
    });
    if (page.entries.empty() && &page != &last_) emptied.push_back(&page);
  });
  for (Page* page : emptied) Remove(*page, *PageAfter(*page));
  Back();
}

void PagedRows::SaveAllButLast() {
  Prune();
  for (const auto& [upper, page] : others_) {
    if (page.changed) writer_.run().Put(StoreKey(upper), Encode(page));
  }
  if (!last_.changed) return;
  if (!last_.entries.empty() || !last_.note.empty()) {
    stored_last_ = Encode(last_);
  } else {
    std::string().swap(stored_last_);
  }
}

void PagedRows::Save() {
  const bool was_stored = !stored_last_.empty();
  SaveAllButLast();
  if (!last_.changed) return;
  if (!stored_last_.empty()) {
    writer_.run().Put(partition_, stored_last_);
  } else if (was_stored) {
    writer_.run().Delete(partition_);
  }
}

void PagedRows::Reopen() {
  writer_.Stage();
  others_.clear();
  arena_ = Arena();
  last_ = Decode({}, stored_last_);
}

}  // namespace freshet
