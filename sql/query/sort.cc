// ORDER BY: a stable sort by encoded keys. Under a LIMIT it drops the rows that can no longer be
// among the first, so its memory follows the limit and not the input.
#include <algorithm>
#include <utility>

#include "sql/query/query_memory.h"
#include "sql/query/row_buffer.h"
#include "sql/query/streams.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr size_t kComparisonsBetweenCancelChecks = size_t{1} << 16;

struct SortEntry {
  SortEntry(std::string_view encoded_key, size_t row_number)
      : key(encoded_key), row(static_cast<uint32_t>(row_number)) {
    char first_bytes[2 * sizeof(uint64_t)] = {};
    key.copy(first_bytes, sizeof first_bytes);
    head = {ReadBigEndian(first_bytes), ReadBigEndian(first_bytes + sizeof(uint64_t))};
  }

  bool operator<(const SortEntry& other) const {
    if (head != other.head) return head < other.head;
    // No key is a prefix of another, so short keys with equal heads are equal.
    const int order = key.size() <= sizeof head ? 0 : key.compare(other.key);
    return order == 0 ? row < other.row : order < 0;
  }

  std::pair<uint64_t, uint64_t> head;  // The key's start, which settles most comparisons in place.
  std::string_view key;
  uint32_t row;
};

class SortStream final : public BatchStream {
 public:
  SortStream(const Plan& plan, uint64_t wanted_rows, StreamPtr input, const QueryContext& context)
      : wanted_rows_(wanted_rows),
        input_(std::move(input)),
        cancel_(context.cancel),
        memory_(context.budget, "sort"),
        buffer_(plan.types) {
    for (const SortKey& key : std::get<Sort>(plan.node).keys) {
      key_columns_.push_back(key.column);
      orders_.push_back(key.order);
    }
  }

  std::optional<Batch> Next() override {
    if (input_ != nullptr) ReadInput();
    if (next_entry_ == entries_.size()) return std::nullopt;
    const size_t end = std::min(entries_.size(), next_entry_ + batch_rows_);
    return CopyRows(rows_, RowsOfEntries(std::exchange(next_entry_, end), end));
  }

 private:
  void ReadInput() {
    while (const std::optional<Batch> batch = input_->Next()) {
      if (batch->empty()) continue;
      Add(*batch);
      if (entries_.size() / 2 > wanted_rows_) DropUnwanted();
      memory_.Resize(buffer_.bytes() + keys_.bytes() + entries_.capacity() * sizeof(SortEntry));
    }
    input_.reset();
    KeepFirstInOrder();
    rows_ = buffer_.Finish();
    batch_rows_ = RowsPerBatch(MeanRowBytes(rows_));
  }

  void Add(const Batch& batch) {
    const ByteRows keys = EncodeKeys(batch.Select(key_columns_).columns, batch.size(), orders_);
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < batch.size(); ++row) {
      if (cutoff_ && keys[row] >= *cutoff_) continue;
      rows.push_back(row);
      entries_.emplace_back(keys_.Copy(keys[row]), entries_.size());
    }
    buffer_.Append(batch, rows);
  }

  void KeepFirstInOrder() {
    size_t comparisons = 0;
    const auto precedes = [&](const SortEntry& left, const SortEntry& right) {
      if (++comparisons % kComparisonsBetweenCancelChecks == 0 && cancel_ != nullptr)
        cancel_->ThrowIfCancelled();
      return left < right;
    };
    if (entries_.size() > wanted_rows_) {
      const auto end = entries_.begin() + static_cast<ptrdiff_t>(wanted_rows_);
      std::nth_element(entries_.begin(), end, entries_.end(), precedes);
      entries_.erase(end, entries_.end());
    }
    std::sort(entries_.begin(), entries_.end(), precedes);
  }

  void DropUnwanted() {
    KeepFirstInOrder();
    const Batch all_rows = buffer_.Finish();
    buffer_.Append(all_rows, RowsOfEntries(0, entries_.size()));
    Arena kept_keys;
    for (size_t row = 0; row < entries_.size(); ++row)
      entries_[row] = SortEntry(kept_keys.Copy(entries_[row].key), row);
    keys_ = std::move(kept_keys);
    if (!entries_.empty()) cutoff_ = entries_.back().key;
  }

  std::vector<uint32_t> RowsOfEntries(size_t first, size_t end) const {
    std::vector<uint32_t> rows(end - first);
    for (size_t i = first; i < end; ++i) rows[i - first] = entries_[i].row;
    return rows;
  }

  std::vector<uint32_t> key_columns_;
  std::vector<SortOrder> orders_;
  uint64_t wanted_rows_;
  StreamPtr input_;  // Null once it has been read.
  const CancelToken* cancel_;
  QueryMemory memory_;

  RowBuffer buffer_;
  Arena keys_;
  std::vector<SortEntry> entries_;
  std::optional<std::string_view> cutoff_;  // Enough rows come before any with this key or a later.

  Batch rows_;
  size_t next_entry_ = 0;
  size_t batch_rows_ = 0;
};

}  // namespace

StreamPtr OpenSort(const Plan& sort, uint64_t wanted_rows, StreamPtr input,
                   const QueryContext& context) {
  return std::make_unique<SortStream>(sort, wanted_rows, std::move(input), context);
}

}  // namespace freshet
