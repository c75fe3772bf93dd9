// A partition's rows in order, which can be read both ways though the store scans only forwards.
//
// State: (partition, 0, upper bound) -> a page, which names its lower bound. A scan from any key
//        thus meets that key's page first, and the page before is a point read. The last page has
//        no upper bound and is under the partition's key alone; PagedShard caches it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/state_writer.h"
#include "sql/types/arena.h"

namespace freshet {

// A row's sort key and then its own bytes, which break ties.
struct RowKey {
  std::string_view order() const { return bytes.substr(0, order_size); }
  std::string_view row() const { return bytes.substr(order_size); }

  std::string_view bytes;
  size_t order_size = 0;
};

struct PageEntry {
  RowKey key;
  int64_t weight = 0;        // In mid-step it may be negative.
  int64_t saved_weight = 0;  // As it was when the page was read.
  std::string_view results;  // For the operator's use.
};

struct Page {
  std::string_view lower;  // Exclusive; empty for the first page.
  std::string_view upper;  // Inclusive; empty for the last.
  std::string_view note;   // For the operator's use. A split leaves it with the later half.
  std::vector<PageEntry> entries;
  bool changed = false;
};

// Between two entries.
struct PagePlace {
  Page* page;
  size_t index;
};

// Reads pages as they are needed, and keeps them until Save. All views and pointers last until
// then, except that Upsert, PopBack and Prune move entries.
class PagedRows {
 public:
  // `last_page` is that page's stored form, or empty. All three outlive this.
  PagedRows(std::string_view partition, std::string& last_page, StateWriter& writer);
  PagedRows(const PagedRows&) = delete;
  PagedRows& operator=(const PagedRows&) = delete;

  static std::string_view NoteOf(std::string_view stored_page);

  std::string_view partition() const { return partition_; }
  bool has_one_page() const { return last_.lower.empty(); }

  // Whether so much was read that it is time to save and let go.
  bool IsLarge() const;

  Page& last_page() { return last_; }
  Page& PageOf(std::string_view key);
  Page* PageBefore(const Page& page);  // Null at the ends.
  Page* PageAfter(const Page& page);

  // The last page, and those others that are in memory.
  template <typename Visit>
  void ForEachOpenPage(const Visit& visit) {
    for (auto& [upper, page] : others_) visit(page);
    visit(last_);
  }

  PagePlace Before(std::string_view key);  // Ahead of the first entry from `key` on.
  PagePlace After(std::string_view key);

  // These step over an entry and give it, or null at the end. `place.page` is then its page.
  PageEntry* Next(PagePlace& place);
  PageEntry* Previous(PagePlace& place);

  const PageEntry* Find(std::string_view key);

  // A new entry has weight 0, and its key must last until Save.
  PageEntry& Upsert(RowKey key);

  PageEntry* Back();  // Null if there are no entries.
  void PopBack();

  std::string_view Keep(std::string_view bytes) { return arena_.Copy(bytes); }

  // Drops the entries that have neither weight nor results, and the pages that this leaves empty.
  void Prune();

  // Prunes, and writes the pages that changed. Nothing but the destructor or Reopen may follow.
  void Save();

  // Likewise, but the last page is only put in `last_page`, for its owner to store.
  void SaveAllButLast();

  // Stages what was saved, and starts again with only the last page.
  void Reopen();

 private:
  std::string StoreKey(std::string_view upper) const;
  Page& Open(std::string_view upper, std::string_view stored);
  void Split(Page& page);
  void Remove(Page& page, Page& next);

  std::string_view partition_;
  std::string& stored_last_;
  StateWriter& writer_;
  Page last_;
  std::map<std::string_view, Page> others_;  // By upper bound.
  Arena arena_;
};

}  // namespace freshet
