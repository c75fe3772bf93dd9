#include "sql/dataflow/leading_rows.h"

#include <algorithm>
#include <string>
#include <utility>

#include "sql/dataflow/paged_shard.h"
#include "sql/dataflow/row_emitter.h"
#include "sql/dataflow/window_frames.h"
#include "storage/store/bag.h"

namespace freshet {
namespace {

// Past this, a flush in mid-step draws the boundaries in, so that later rows are not held at all.
constexpr size_t kMaxHeldBytes = size_t{8} << 20;

// The note is the count, and then the boundary: the key of the last row that belongs to the leading
// ones, or only its sort key if all its peers do. Without a boundary there is no rest.
struct Summary {
  static Summary Decode(std::string_view note) {
    if (note.empty()) return {};
    const char* in = note.data();
    const auto count = static_cast<int64_t>(ReadVarint(in));
    return {count, note.substr(static_cast<size_t>(in - note.data()))};
  }

  int64_t count = 0;
  std::string_view boundary;
};

bool IsAfter(std::string_view key, std::string_view boundary) {
  return !boundary.empty() && key.substr(0, boundary.size()) > boundary;
}

bool IsAfter(std::string_view order, std::string_view row, std::string_view boundary) {
  if (!boundary.starts_with(order)) return IsAfter(order, boundary);
  return IsAfter(row, boundary.substr(order.size()));
}

// The rows after the boundaries. A partition that has any ends in a mark, so that a seek does not
// run on through all that was deleted from the next ones.
class RestOfRows {
 public:
  RestOfRows(const JobContext& context, storage::KeyspaceId keyspace)
      : writer_(context, keyspace) {}

  void Add(std::string_view partition, std::string_view order, std::string_view row,
           int64_t weight) {
    char order_size[kMaxVarintBytes];
    key_.assign(partition).append(1, '\0').append(order).append(row);
    writer_.run().Append(key_, {order_size, WriteVarint(order.size(), order_size)}, weight);
    writer_.StageIfLarge();
  }

  void MarkEnd(std::string_view partition) {
    writer_.run().Put(key_.assign(partition).append(1, '\1'), "");
  }

  // Removes rows in order while take(row) is true. Returns whether any are left.
  template <typename Take>
  bool TakeWhile(std::string_view partition, std::string_view boundary, const Take& take) {
    const std::string prefix = std::string(partition) + '\0';
    storage::Cursor cursor = writer_.Head().ScanFrom(prefix + std::string(boundary));
    while (cursor.Next() && cursor.key().starts_with(prefix)) {
      PartitionChange row{{cursor.key().substr(prefix.size())}, 0};
      storage::ForEachInBag(cursor.value(), [&](std::string_view order_size, int64_t weight) {
        const char* in = order_size.data();
        row.key.order_size = ReadVarint(in);
        row.weight += weight;
      });
      if (!take(row)) return true;
      writer_.run().Delete(cursor.key());
      writer_.StageIfLarge();
    }
    writer_.run().Delete(key_.assign(partition).append(1, '\1'));
    return false;
  }

  void Stage() { writer_.Stage(); }
  size_t bytes() const { return writer_.bytes(); }

 private:
  StateWriter writer_;
  std::string key_;  // Scratch.
};

// Hands on changes of the leading rows.
class Output {
 public:
  Output(const LeadingRowsSpec& spec, Outlet outlet)
      : sign_(spec.gives_the_rest ? -1 : 1), rows_(spec.types, outlet) {}

  void Add(std::string_view row, int64_t weight) {
    if (!row.empty()) rows_.Add(row, sign_ * weight);
  }
  void Emit() { rows_.Emit(); }

 private:
  int64_t sign_;
  RowCopier rows_;
};

// Applies one flush's changes to one partition.
class PartitionUpdate {
 public:
  PartitionUpdate(const LeadingRowsSpec& spec, PagedRows& rows, RestOfRows* rest, Output& output)
      : spec_(spec), rows_(rows), rest_(rest), output_(output) {
    const Summary summary = Summary::Decode(rows.last_page().note);
    count_ = summary.count;
    boundary_ = summary.boundary;
  }

  void Run(std::span<const PartitionChange> changes) {
    if (const int64_t copies = ExcessCopies(); copies > 0) rows_.Back()->saved_weight -= copies;
    // No row is put back while a retraction may yet make room for it.
    auto retractions = std::ranges::count_if(changes, IsRetraction);
    for (const PartitionChange& change : changes) {
      if (IsAfter(change.key.bytes, boundary_)) {
        AddToRest(change.key, change.weight);
        continue;
      }
      Add(change);
      if (IsRetraction(change)) --retractions;
      if (retractions == 0) Trim();
      SpillIfLarge();
    }
    if (count_ < spec_.limit && !boundary_.empty() && rest_ != nullptr) Refill();
    if (const int64_t copies = ExcessCopies(); copies > 0) rows_.Back()->saved_weight += copies;
    WriteNote();
    Save();
  }

  // For a partition that keeps no rest.
  void Erase(bool retracts) {
    if (const int64_t copies = ExcessCopies(); copies > 0) rows_.Back()->saved_weight -= copies;
    while (const PageEntry* last = rows_.Back()) {
      if (retracts) output_.Add(last->key.row(), -last->saved_weight);
      rows_.PopBack();
    }
    count_ = 0;
    boundary_ = {};
    WriteNote();
    Save();
  }

 private:
  static bool IsRetraction(const PartitionChange& change) { return change.weight < 0; }

  bool KeepsPeers() const { return spec_.ranking != WindowFunction::kRowNumber; }

  // Copies of the last row that are past the limit. They stay with it, but are not handed on.
  int64_t ExcessCopies() const { return KeepsPeers() ? 0 : count_ - spec_.limit; }

  // What a row, or with KeepsPeers a group, adds to the count.
  int64_t CountOf(int64_t weight) const {
    if (weight <= 0) return 0;
    return spec_.ranking == WindowFunction::kDenseRank ? 1 : weight;
  }

  void Add(const PartitionChange& change) {
    if (KeepsPeers()) rows_.Upsert(change.key).weight += change.weight;
    const RowKey group{change.key.order(), change.key.order_size};
    PageEntry& counted = rows_.Upsert(KeepsPeers() ? group : change.key);
    count_ += CountOf(counted.weight + change.weight) - CountOf(counted.weight);
    counted.weight += change.weight;
  }

  void AddToRest(RowKey key, int64_t weight) {
    if (rest_ != nullptr) rest_->Add(rows_.partition(), key.order(), key.row(), weight);
  }

  void MoveBoundaryTo(RowKey key) {
    // Where nothing is taken back, peers can be told apart later, and the sort key is shorter.
    const bool takes_peers = KeepsPeers() || (rest_ == nullptr && key.order_size > 0);
    boundary_ = takes_peers ? key.order() : key.bytes;
  }

  void Trim() {
    bool moved_rows = false;
    while (count_ >= spec_.limit) {
      const PageEntry last = *rows_.Back();
      const PageEntry* counted = KeepsPeers() ? rows_.Find(last.key.order()) : &last;
      const int64_t share = counted == nullptr ? 0 : CountOf(counted->weight);
      if (count_ - share < spec_.limit) break;
      const bool is_row = !last.key.row().empty();
      if (!is_row || !KeepsPeers()) count_ -= share;
      if (is_row && last.weight != 0) {
        AddToRest(last.key, last.weight);
        moved_rows = true;
      }
      output_.Add(last.key.row(), -last.saved_weight);
      rows_.PopBack();
      SpillIfLarge();
    }
    if (!moved_rows) return;
    if (boundary_.empty() && rest_ != nullptr) rest_->MarkEnd(rows_.partition());
    MoveBoundaryTo(rows_.Back()->key);
  }

  void Refill() {
    const bool has_more = rest_->TakeWhile(rows_.partition(), boundary_, [&](PartitionChange row) {
      if (count_ >= spec_.limit && IsAfter(row.key.bytes, boundary_)) return false;
      row.key.bytes = rows_.Keep(row.key.bytes);
      Add(row);
      MoveBoundaryTo(row.key);
      SpillIfLarge();
      return true;
    });
    if (!has_more) boundary_ = {};
  }

  void WriteNote() {
    char count[kMaxVarintBytes];
    std::string note;
    if (count_ > 0 || !boundary_.empty())
      note.assign(count, WriteVarint(static_cast<uint64_t>(count_), count)).append(boundary_);
    Page& last = rows_.last_page();
    if (note == last.note) return;
    last.note = rows_.Keep(note);
    last.changed = true;
  }

  void Save() {
    rows_.ForEachOpenPage([&](const Page& page) {
      for (const PageEntry& entry : page.entries)
        output_.Add(entry.key.row(), entry.weight - entry.saved_weight);
    });
    rows_.Save();
  }

  void SpillIfLarge() {
    if (!rows_.IsLarge()) return;
    WriteNote();
    Save();
    rows_.Reopen();
    boundary_ = Summary::Decode(rows_.last_page().note).boundary;
  }

  const LeadingRowsSpec& spec_;
  PagedRows& rows_;
  RestOfRows* rest_;
  Output& output_;
  int64_t count_;
  std::string_view boundary_;
};

class LeadingShard final : public PagedShard {
 public:
  LeadingShard(const LeadingRowsSpec& spec, const JobContext& context, Outlet outlet, bool complete)
      : PagedShard(context, spec.leading, complete), spec_(spec), output_(spec, outlet) {
    if (spec.rest) rest_ = std::make_unique<RestOfRows>(context, *spec.rest);
  }

  void Process(const HashedKeys& keys, const ByteRows& orders, const Batch& changes,
               std::span<const uint32_t> rows) {
    std::vector<uint32_t> partitions = Touch(keys, rows);
    std::vector<uint32_t> kept;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rest_ == nullptr && IsAfter(orders[rows[i]], BoundaryOf(partitions[i]))) continue;
      partitions[kept.size()] = partitions[i];
      kept.push_back(rows[i]);
    }
    const Batch batch = kept.size() == changes.size() ? changes : changes.Take(kept);
    const ByteRows encoded = EncodeRows(batch.columns, batch.size());
    for (size_t i = 0; i < kept.size(); ++i) {
      const std::string_view order = orders[kept[i]];
      if (rest_ != nullptr && IsAfter(order, encoded[i], BoundaryOf(partitions[i]))) {
        rest_->Add(key_of(partitions[i]), order, encoded[i], batch.weights[i]);
      } else {
        Hold(partitions[i], order, encoded[i], batch.weights[i]);
      }
    }
    if (held_bytes() > kMaxHeldBytes) Flush();
  }

  size_t bytes() const override { return PagedShard::bytes() + (rest_ ? rest_->bytes() : 0); }

 private:
  std::string_view BoundaryOf(uint32_t partition) {
    return Summary::Decode(PagedRows::NoteOf(last_page_of(partition))).boundary;
  }

  void BeginFlush() override {
    if (rest_ != nullptr) rest_->Stage();
  }

  void Update(uint32_t partition, std::span<const PartitionChange> changes) override {
    PagedRows rows(key_of(partition), last_page_of(partition), writer());
    PartitionUpdate(spec_, rows, rest_.get(), output_).Run(changes);
  }

  void Erase(uint32_t partition, bool retracts) override {
    PagedRows rows(key_of(partition), last_page_of(partition), writer());
    PartitionUpdate(spec_, rows, nullptr, output_).Erase(retracts);
  }

  void EndFlush() override {
    if (rest_ != nullptr) rest_->Stage();
    output_.Emit();
  }

  const LeadingRowsSpec& spec_;
  std::unique_ptr<RestOfRows> rest_;
  Output output_;
};

class LeadingRows final : public ShardedOperator {
 public:
  LeadingRows(const LeadingRowsSpec& spec, const JobContext& context, Outlet outlet)
      : ShardedOperator(context), spec_(spec), outlet_(outlet) {
    const bool complete = IsEmpty(context.store.Head(spec.leading));
    const size_t shards = spec.top.partition.empty() ? 1 : UsualShardCount();
    for (size_t i = 0; i < shards; ++i)
      AddShard(std::make_unique<LeadingShard>(spec_, context, outlet, complete));
    std::vector<storage::KeyspaceId> keyspaces = {spec.leading};
    if (spec.rest) keyspaces.push_back(*spec.rest);
    ExpireKeys(spec.expiry, std::move(keyspaces));
  }

  void Push(size_t /*port*/, const Batch& changes) override {
    if (spec_.gives_the_rest) outlet_.Emit(changes);
    const HashedKeys keys(changes, spec_.top.partition);
    const ByteRows orders = EncodeSortKeys(changes, spec_.top.order);
    Route(keys, AllRows(changes.size()), [&](Shard& shard, std::span<const uint32_t> rows) {
      static_cast<LeadingShard&>(shard).Process(keys, orders, changes, rows);
    });
  }

 private:
  LeadingRowsSpec spec_;
  Outlet outlet_;
};

}  // namespace

std::unique_ptr<Operator> MakeLeadingRows(const LeadingRowsSpec& spec, const JobContext& context,
                                          Outlet outlet) {
  return std::make_unique<LeadingRows>(spec, context, outlet);
}

}  // namespace freshet
