// Window functions: sorts by partition and order, and computes a few whole partitions at a time.
#include <algorithm>
#include <utility>

#include "sql/dataflow/window_functions.h"
#include "sql/query/partitioned_rows.h"
#include "sql/query/query_memory.h"
#include "sql/query/row_buffer.h"

namespace freshet {
namespace {

// What the computation holds for a row beside its columns: keys, frames and results.
constexpr size_t kWorkingBytesPerRow = 96;

class WindowStream final : public BatchStream {
 public:
  WindowStream(const Plan& plan, StreamPtr input, const QueryContext& context)
      : window_(ResolveWindow(std::get<Window>(plan.node), context.eval)),
        input_(plan.inputs[0].types, window_.partition, window_.order, RowRange::kNoEnd,
               std::move(input), context),
        most_bytes_(MostWindowBytes(context.budget)),
        memory_(context.budget, "window function"),
        buffer_(plan.inputs[0].types) {}

  std::optional<Batch> Next() override {
    if (next_row_ == computed_.size()) {
      ReadPartitions();
      if (buffer_.size() == 0) return std::nullopt;
      Compute();
    }
    const size_t end = std::min(computed_.size(), next_row_ + batch_rows_);
    return CopyRows(computed_, RowsBetween(std::exchange(next_row_, end), end));
  }

 private:
  // Stops at the last start of a partition in a batch, and leaves the rest for next time.
  void ReadPartitions() {
    for (bool is_first = true; unread_ || (unread_ = input_.Next()); is_first = false) {
      const auto& [batch, starts] = *unread_;
      const size_t first = std::exchange(first_unread_, 0);
      const bool stops = !starts.empty() && (starts.back() > first || !is_first);
      const size_t end = stops ? starts.back() : batch.size();
      for (const uint32_t start : starts) {
        if (start >= first && start < end)
          starts_.push_back(static_cast<uint32_t>(buffer_.size() + start - first));
      }
      buffer_.Append(batch, RowsBetween(first, end));
      memory_.Resize(buffer_.bytes() + buffer_.size() * kWorkingBytesPerRow);
      if (stops) {
        first_unread_ = end;
        return;
      }
      unread_.reset();
    }
  }

  void Compute() {
    computed_ = buffer_.Finish();
    starts_.push_back(static_cast<uint32_t>(computed_.size()));
    std::vector<RowSpan> partitions;
    for (size_t i = 1; i < starts_.size(); ++i) partitions.push_back({starts_[i - 1], starts_[i]});
    starts_.clear();
    const std::vector<Surroundings> nothing_around(partitions.size());

    const ByteRows encoded = EncodeSortKeys(computed_, window_.order);
    std::vector<std::string_view> keys(computed_.size());
    for (size_t row = 0; row < keys.size(); ++row) keys[row] = encoded[row];
    const OrderedRows rows(computed_.columns, keys, std::move(partitions));
    RowErrors errors;
    for (Column& result : ComputeWindow(window_, {rows, nothing_around, most_bytes_}, errors))
      computed_.columns.push_back(std::move(result));
    if (!errors.empty()) throw SqlError(errors.front().error);

    memory_.Resize(computed_.bytes());
    next_row_ = 0;
    batch_rows_ = RowsPerBatch(WidestRowBytes());
  }

  // Rows that share a frame share one array here, but each gets a copy on its way out.
  size_t WidestRowBytes() const {
    size_t bytes = MeanRowBytes(computed_);
    for (const Column& column : std::span(computed_.columns).last(window_.calls.size())) {
      if (column.type().id != TypeId::kArray) continue;
      bytes +=
          std::ranges::max(column.values<std::string_view>(), {}, &std::string_view::size).size();
    }
    return bytes;
  }

  Window window_;
  PartitionedRows input_;
  size_t most_bytes_;
  QueryMemory memory_;

  std::optional<PartitionedBatch> unread_;
  size_t first_unread_ = 0;
  RowBuffer buffer_;
  std::vector<uint32_t> starts_;  // Of the partitions in `buffer_`.

  Batch computed_;
  size_t next_row_ = 0;
  size_t batch_rows_ = 0;
};

}  // namespace

StreamPtr OpenWindow(const Plan& window, StreamPtr input, const QueryContext& context) {
  return std::make_unique<WindowStream>(window, std::move(input), context);
}

}  // namespace freshet
