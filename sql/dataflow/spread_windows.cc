#include "sql/dataflow/spread_windows.h"

#include <utility>

#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

class SpreadStream final : public BatchStream {
 public:
  SpreadStream(const Plan& plan, Batch input)
      : spread_(*TimeNodeOf<SpreadWindows>(plan)),
        type_(plan.types.back()),
        input_(std::move(input)) {}

  std::optional<Batch> Next() override {
    if (row_ == input_.size()) return std::nullopt;
    const Column& first_ends = input_.columns[spread_.first_end];
    const auto last_ends = input_.columns[spread_.last_end].values<int64_t>();
    std::vector<uint32_t> rows;
    ColumnBuilder ends(type_);
    while (row_ < input_.size() && rows.size() < kBatchRows) {
      const int64_t end = next_end_.value_or(first_ends.values<int64_t>()[row_]);
      rows.push_back(row_);
      if (first_ends.IsNull(row_)) {
        ends.AppendNull();
      } else {
        ends.Append(end);
      }
      if (end < last_ends[row_]) {
        next_end_ = After(end);
      } else {
        next_end_.reset();
        ++row_;
      }
    }
    Batch output = input_.Take(rows);
    output.columns.push_back(ends.Finish());
    return output;
  }

 private:
  // All ends past the last timestamp are one, infinity.
  int64_t After(int64_t end) const {
    int64_t next = 0;
    const bool overflows = __builtin_add_overflow(end, spread_.step, &next);
    return overflows || !IsTimestampInRange(next) ? kTimestampInfinity.micros : next;
  }

  const SpreadWindows& spread_;
  Type type_;
  Batch input_;
  uint32_t row_ = 0;
  std::optional<int64_t> next_end_;  // Of that row, once its first has been given.
};

}  // namespace

std::unique_ptr<BatchStream> SpreadBatch(const Plan& plan, Batch input) {
  return std::make_unique<SpreadStream>(plan, std::move(input));
}

}  // namespace freshet
