#include "sql/dataflow/window.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/paged_shard.h"
#include "sql/dataflow/window_reach.h"
#include "sql/dataflow/window_results.h"

namespace freshet {
namespace {

// Both ends are included, and need not be rows that exist.
struct KeyRange {
  KeptKey first;
  KeptKey last;
};

class WindowShard final : public PagedShard {
 public:
  WindowShard(const Plan& plan, const Window& window, const JobContext& context, FailedRows& failed,
              Outlet outlet, bool complete)
      : PagedShard(context, WindowKeyspaces(plan, context.job)[0], complete),
        window_(window),
        input_types_(plan.inputs[0].types),
        cancel_(context.cancel),
        reach_(window, input_types_),
        results_(plan, window, context, failed, outlet) {}

  void Process(const HashedKeys& keys, const ByteRows& orders, const ByteRows& encoded,
               std::span<const int64_t> weights, std::span<const uint32_t> rows) {
    const std::vector<uint32_t> partitions = Touch(keys, rows);
    for (size_t i = 0; i < rows.size(); ++i)
      Hold(partitions[i], orders[rows[i]], encoded[rows[i]], weights[rows[i]]);
  }

 private:
  // The partition that is being updated.
  PagedRows& rows() { return open_.back(); }

  void Update(uint32_t partition, std::span<const PartitionChange> changes) override {
    open_.emplace_back(key_of(partition), last_page_of(partition), writer());
    const std::string old_total(rows().last_page().note);
    for (const PartitionChange& change : changes) {
      rows().Upsert(change.key).weight += change.weight;
      SpillIfLarge();
    }
    rows().Prune();

    Page& last = rows().last_page();
    if (rows().has_one_page()) {
      results_.BeginSegment(rows(), {});
      for (PageEntry& entry : last.entries) results_.Add(last, entry, /*is_wanted=*/true);
    } else {
      for (const KeyRange& range : RangesAffected(CarryForward(changes, old_total)))
        Recompute(range);
      results_.Compute();
      rows().Prune();
    }
    if (rows().has_one_page() && !std::exchange(last.note, {}).empty()) last.changed = true;
    if (results_.IsFull() || open_.size() >= kBatchRows || !rows().has_one_page()) EndFlush();
  }

  void EndFlush() override {
    results_.Compute();
    for (PagedRows& open : open_) open.Save();
    open_.clear();
  }

  void SpillIfLarge() {
    if (!rows().IsLarge() && !results_.IsFull()) return;
    cancel_.ThrowIfCancelled();
    results_.Compute();
    if (!rows().IsLarge()) return;
    rows().Save();
    rows().Reopen();
  }

  // Brings the carries up to date. Gives the ranges, in order, whose rows or carries have changed.
  std::vector<KeyRange> CarryForward(std::span<const PartitionChange> changes,
                                     std::string_view old_total) {
    std::vector<KeyRange> ranges;
    for (const PartitionChange& change : changes) {
      if (!ranges.empty() && change.key.bytes <= ranges.back().last.bytes) continue;
      const KeptKey key(change.key);
      ranges.push_back({key, reach_.has_carry() ? CarryFrom(key) : key});
    }
    if (!reach_.has_carry()) return ranges;
    const Carry total(window_, rows().last_page().note);
    if (old_total.empty() || !total.HasSameTotals(window_, {window_, old_total})) {
      PagePlace start = rows().Before({});
      return {{KeptKey(rows().Next(start)->key), KeptKey(rows().Back()->key)}};
    }
    return ranges;
  }

  // Goes on until a page's carry is as it was, and gives the end of that page.
  KeptKey CarryFrom(const KeptKey& change) {
    Page* page = &rows().PageOf(change.bytes);
    Page* previous = rows().PageBefore(*page);
    while (previous != nullptr && previous->note.empty()) {
      page = previous;
      previous = rows().PageBefore(*page);
    }
    Carry carry = previous == nullptr ? Carry(window_) : Carry(window_, previous->note);
    while (true) {
      AddToCarry(*page, carry);
      const std::string note = carry.Encode();
      const bool is_as_it_was = note == page->note;
      if (!is_as_it_was) {
        page->note = rows().Keep(note);
        page->changed = true;
      }
      if (is_as_it_was || page->upper.empty()) {
        const RowKey end = page->entries.back().key;
        return end.bytes > change.bytes ? KeptKey(end) : change;
      }
      const std::string next = std::string(page->upper) + '\0';
      SpillIfLarge();
      page = &rows().PageOf(next);
    }
  }

  void AddToCarry(const Page& page, Carry& carry) const {
    std::vector<std::string_view> encoded;
    std::vector<std::string_view> order_keys;
    Batch batch;
    for (const PageEntry& entry : page.entries) {
      if (entry.weight <= 0) continue;
      encoded.push_back(entry.key.row());
      order_keys.push_back(entry.key.order());
      batch.weights.push_back(entry.weight);
    }
    if (batch.empty()) return;
    batch.columns = DecodeRows(encoded, input_types_);
    carry.Add(window_, batch, order_keys);
  }

  // The rows whose calls read any of `changed`, as ranges that are apart and in order.
  std::vector<KeyRange> RangesAffected(std::span<const KeyRange> changed) {
    std::vector<KeyRange> affected;
    for (size_t i = 0; i < changed.size(); ++i) {
      KeptKey* reached = affected.empty() ? nullptr : &affected.back().last;
      KeptKey first = reach_.FirstReading(changed[i].first.view(), reached, rows());
      // Of the changes that were reached already, only the last can reach further.
      while (reached != nullptr && i + 1 < changed.size() &&
             changed[i + 1].first.bytes <= reached->bytes)
        ++i;
      KeptKey last = reach_.LastReading(changed[i].last.view(), rows());
      if (reached == nullptr || !Adjoin(*reached, first)) {
        affected.push_back({std::move(first), std::move(last)});
      } else if (last.bytes > reached->bytes) {
        *reached = std::move(last);
      }
      SpillIfLarge();
    }
    return affected;
  }

  // Within a page, the rows between two ranges cost less than a second segment.
  bool Adjoin(const KeptKey& last, const KeptKey& first) {
    const Page& page = rows().PageOf(last.bytes);
    if (page.upper.empty() || first.bytes <= page.upper) return true;
    return &rows().PageOf(first.bytes) == rows().PageAfter(page);
  }

  void Recompute(const KeyRange& range) {
    size_t piece_entries = reach_.is_unbounded() ? SIZE_MAX : kBatchRows / 4;
    for (std::string next = range.first.bytes;; next.push_back('\0')) {
      PagePlace place = rows().Before(next);
      const PageEntry* first = rows().Next(place);
      if (first == nullptr || first->key.bytes > range.last.bytes) return;
      const PageEntry* last = first;
      for (size_t entries = 1; entries < piece_entries; ++entries) {
        const PageEntry* entry = rows().Next(place);
        if (entry == nullptr || entry->key.bytes > range.last.bytes) break;
        last = entry;
      }
      next = last->key.bytes;
      // Pieces are at least as long as what they read around them, which keeps the cost linear.
      piece_entries = std::max(piece_entries, AddSegment(first->key, last->key));
      SpillIfLarge();
    }
  }

  // Returns how many entries it added only to be read.
  size_t AddSegment(RowKey first, RowKey last) {
    const KeptKey last_read = reach_.LastReadBy(last, rows());
    PagePlace place = rows().Before(reach_.FirstReadBy(first, rows()).bytes);
    Surroundings around;
    if (reach_.has_carry()) {
      place.index = 0;
      if (const Page* previous = rows().PageBefore(*place.page))
        around.before.emplace(window_, previous->note);
      around.total.emplace(window_, rows().last_page().note);
    }
    results_.BeginSegment(rows(), std::move(around));
    size_t only_read = 0;
    while (PageEntry* entry = rows().Next(place)) {
      const std::string_view key = entry->key.bytes;
      if (key > last_read.bytes) break;
      const bool is_wanted = key >= first.bytes && key <= last.bytes;
      results_.Add(*place.page, *entry, is_wanted);
      if (!is_wanted) ++only_read;
    }
    return only_read;
  }

  const Window& window_;
  std::span<const Type> input_types_;
  const CancelToken& cancel_;
  WindowReach reach_;
  WindowResults results_;
  std::deque<PagedRows> open_;  // The partitions that `results_` has rows of.
};

class WindowOperator final : public ShardedOperator {
 public:
  WindowOperator(const Plan& plan, const JobContext& context, FailedRows& failed, Outlet outlet)
      : ShardedOperator(context), window_(ResolveWindow(std::get<Window>(plan.node), {})) {
    const bool complete = IsEmpty(context.store.Head(WindowKeyspaces(plan, context.job)[0]));
    const size_t shards = window_.partition.empty() ? 1 : UsualShardCount();
    for (size_t i = 0; i < shards; ++i)
      AddShard(std::make_unique<WindowShard>(plan, window_, context, failed, outlet, complete));
    ExpireKeys(plan.expiry, WindowKeyspaces(plan, context.job));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    const HashedKeys keys(changes, window_.partition);
    const ByteRows orders = EncodeSortKeys(changes, window_.order);
    const ByteRows encoded = EncodeRows(changes.columns, changes.size());
    Route(keys, AllRows(changes.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<WindowShard&>(shard).Process(keys, orders, encoded, changes.weights, rows);
    });
  }

 private:
  Window window_;
};

}  // namespace

std::unique_ptr<Operator> MakeWindowOperator(const Plan& plan, const JobContext& context,
                                             FailedRows& failed, Outlet outlet) {
  return std::make_unique<WindowOperator>(plan, context, failed, outlet);
}

std::vector<storage::KeyspaceId> WindowKeyspaces(const Plan& plan, RelationId job) {
  return {StateKeyspace(job, plan.id, 0)};
}

}  // namespace freshet
