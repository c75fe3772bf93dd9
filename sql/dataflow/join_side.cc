#include "sql/dataflow/join_side.h"

#include <algorithm>
#include <utility>

#include "storage/store/bag.h"

namespace freshet {
namespace {

// A row's page follows from its bytes, so that a retraction meets it there.
constexpr uint64_t kPagesPerKey = 1024;

}  // namespace

JoinSide::JoinSide(const JobContext& context, storage::KeyspaceId bags, storage::KeyspaceId pages,
                   bool append_only, const KeyIndex& index)
    : index_(index),
      append_only_(append_only),
      bag_writer_(context, bags),
      page_writer_(context, pages) {}

void JoinSide::Grow(bool known_absent) { bags_.resize(index_.size(), Bag{.loaded = known_absent}); }

void JoinSide::Add(uint32_t entry, std::string_view row, int64_t weight) {
  if (!net_copies_.empty()) net_copies_.erase(entry);
  Bag& bag = bags_[entry];
  if (bag.stored_bytes == bag.rows.size()) changed_.push_back(entry);
  if (weight < 0) bag.retracted_bytes += static_cast<uint32_t>(row.size());
  row_bytes_ -= bag.rows.capacity();
  storage::AppendToBag(row, weight, bag.rows);
  row_bytes_ += bag.rows.capacity();
}

void JoinSide::Replace(Bag& bag, std::string rows, size_t stored_bytes) {
  row_bytes_ += rows.capacity() - bag.rows.capacity();
  bag.rows.swap(rows);  // Assigning a short string would keep the old buffer.
  bag.stored_bytes = stored_bytes;
}

void JoinSide::Erase(uint32_t entry) {
  Bag& bag = bags_[entry];
  bool has_pages = !bag.loaded;
  storage::ForEachInBag(bag.rows, [&](std::string_view row, int64_t /*weight*/) {
    has_pages = has_pages || row.empty();
  });
  if (has_pages) page_writer_.DeletePrefix(index_.key(entry));
  bag_writer_.run().Delete(index_.key(entry));
  Replace(bag, {}, 0);
  bag.retracted_bytes = 0;
  bag.loaded = true;
}

void JoinSide::Load(std::span<const uint32_t> entries) {
  std::vector<std::string_view> keys;
  keys.reserve(entries.size());
  for (const uint32_t entry : entries) {
    keys.push_back(index_.key(entry));
    bags_[entry].loaded = true;
  }
  bag_writer_.Head().MultiGet(keys, [&](size_t i, std::string_view stored) {
    Bag& bag = bags_[entries[i]];
    std::string rows;
    rows.reserve(stored.size() + bag.rows.size());
    rows.append(stored).append(bag.rows);
    Replace(bag, std::move(rows), stored.size());
  });
}

void JoinSide::Unload(uint32_t entry) {
  net_copies_.erase(entry);
  Bag& bag = bags_[entry];
  Replace(bag, bag.rows.substr(bag.stored_bytes), 0);
  bag.loaded = false;
}

void JoinSide::Consolidate(Bag& bag) {
  std::string rows = bag.rows;
  storage::ConsolidateBag(rows);
  const size_t size = rows.size();
  Replace(bag, std::move(rows), size);
  bag.retracted_bytes = 0;
}

std::string_view JoinSide::Read(uint32_t entry) {
  Bag& bag = bags_[entry];
  if (bag.retracted_bytes == 0) return bag.rows;
  if (bag.stored_bytes == bag.rows.size()) {
    Consolidate(bag);
    return bag.rows;
  }
  const auto [copy, is_new] = net_copies_.try_emplace(entry);
  if (is_new) storage::AppendConsolidated(bag.rows, copy->second);
  return copy->second;
}

storage::Cursor JoinSide::ScanPages(uint32_t entry) const {
  return page_writer_.Head().ScanPrefix(index_.key(entry));
}

// The size of a bag that is only appended to is unknown. Reading it once for so many bytes written,
// at random, finds the large ones soon after they pass the limit, and leaves small ones alone.
bool JoinSide::ShouldMeasure(size_t appended_bytes) {
  chance_ = chance_ * 6364136223846793005 + 1442695040888963407;
  return (chance_ >> 33) % (kMaxBagBytes / 2) < appended_bytes;
}

void JoinSide::MoveToPages(std::string_view key, Bag& bag) {
  std::string page_key(key);
  const auto page = [&](uint64_t number) -> std::string_view {
    page_key.resize(key.size());
    AppendBigEndian(number, page_key);
    return page_key;
  };
  // Where nothing is ever taken back, rows stay together, in pages named after their contents.
  std::string together;
  const auto write_together = [&] {
    page_writer_.run().AppendBag(page(HashBytes(together)), together);
    together.clear();
  };
  storage::ForEachInBag(bag.rows, [&](std::string_view row, int64_t weight) {
    if (row.empty()) return;
    if (append_only_) {
      storage::AppendToBag(row, weight, together);
      if (together.size() > 2 * kMaxBagBytes) write_together();
    } else {
      page_writer_.run().Append(page(HashBytes(row) % kPagesPerKey), row, weight);
    }
    page_writer_.StageIfLarge();
  });
  if (!together.empty()) write_together();

  std::string mark;
  storage::AppendToBag("", 1, mark);
  bag_writer_.run().Put(key, mark);
  Replace(bag, mark, mark.size());
  bag.retracted_bytes = 0;
}

void JoinSide::FlushEntry(uint32_t entry) {
  Bag& bag = bags_[entry];
  const bool measured = !bag.loaded && ShouldMeasure(bag.rows.size());
  if (measured) Load({&entry, 1});

  if (bag.loaded && bag.rows.size() > kMaxBagBytes) {
    MoveToPages(index_.key(entry), bag);
  } else {
    bag_writer_.run().AppendBag(index_.key(entry),
                                std::string_view(bag.rows).substr(bag.stored_bytes));
    bag.stored_bytes = bag.rows.size();
  }

  if (measured || !bag.loaded) {
    Unload(entry);
    bag.retracted_bytes = 0;
  } else if (size_t{8} * bag.retracted_bytes > bag.rows.size()) {
    Consolidate(bag);
  }
}

size_t JoinSide::Flush(size_t most_entries) {
  net_copies_ = {};
  size_t emptied = 0;
  const size_t left = changed_.size() - std::min(changed_.size(), most_entries);
  for (const uint32_t entry : std::span(changed_).subspan(left)) {
    FlushEntry(entry);
    if (IsEmpty(entry)) ++emptied;
    bag_writer_.StageIfLarge();
  }
  changed_.resize(left);
  bag_writer_.Stage();
  page_writer_.Stage();
  return emptied;
}

void JoinSide::Keep(std::span<const uint32_t> entries) {
  std::vector<Bag> kept;
  kept.reserve(entries.size());
  for (const uint32_t entry : entries) kept.push_back(std::move(bags_[entry]));
  bags_ = std::move(kept);
  changed_ = {};
  row_bytes_ = 0;
  for (const Bag& bag : bags_) row_bytes_ += bag.rows.capacity() - std::string().capacity();
}

}  // namespace freshet
