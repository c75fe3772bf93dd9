// The first rows of each partition: sorts, and then ranks the rows as they pass.
#include <string>
#include <utility>

#include "sql/dataflow/window_frames.h"
#include "sql/query/partitioned_rows.h"

namespace freshet {
namespace {

class TopNStream final : public BatchStream {
 public:
  TopNStream(const Plan& plan, StreamPtr input, const QueryContext& context)
      : top_(std::get<TopN>(plan.node)),
        range_(EvaluateLimit({top_.count, top_.offset}, context.eval)),
        input_(plan.types, top_.partition, top_.order,
               top_.partition.empty() && !KeepsTies() ? range_.end : RowRange::kNoEnd,
               std::move(input), context),
        is_done_(range_.first == range_.end) {}

  std::optional<Batch> Next() override {
    const std::optional<PartitionedBatch> next = is_done_ ? std::nullopt : input_.Next();
    if (!next) return std::nullopt;
    const auto& [batch, starts] = *next;
    const ByteRows keys = KeepsTies() ? EncodeSortKeys(batch, top_.order) : ByteRows();
    std::vector<uint32_t> kept;
    auto start = starts.begin();
    for (uint32_t row = 0; row < batch.size(); ++row) {
      if (start != starts.end() && *start == row) {
        ++start;
        row_number_ = ranking_ = 0;
      }
      Advance(KeepsTies() ? keys[row] : std::string_view());
      if (row_number_ > range_.first && ranking_ <= range_.end) kept.push_back(row);
    }
    is_done_ = top_.partition.empty() && ranking_ > range_.end;
    return batch.Take(kept);
  }

 private:
  bool KeepsTies() const { return top_.ranking != WindowFunction::kRowNumber; }

  void Advance(std::string_view key) {
    ++row_number_;
    if (KeepsTies() && row_number_ > 1 && key == last_key_) return;
    ranking_ = top_.ranking == WindowFunction::kDenseRank ? ranking_ + 1 : row_number_;
    last_key_ = key;
  }

  const TopN& top_;
  RowRange range_;
  PartitionedRows input_;
  bool is_done_;

  // Of the last row.
  uint64_t row_number_ = 0;
  uint64_t ranking_ = 0;
  std::string last_key_;
};

}  // namespace

StreamPtr OpenTopN(const Plan& top, StreamPtr input, const QueryContext& context) {
  return std::make_unique<TopNStream>(top, std::move(input), context);
}

}  // namespace freshet
