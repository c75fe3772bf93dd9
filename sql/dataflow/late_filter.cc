#include "sql/dataflow/late_filter.h"

#include <algorithm>

#include "sql/dataflow/key_index.h"
#include "sql/expr/evaluate.h"

namespace freshet {
namespace {

class LateFilterOperator final : public Operator {
 public:
  LateFilterOperator(const LateFilter& filter, LateRows& late, Outlet outlet)
      : filter_(filter), late_(late), outlet_(outlet) {}

  void Push(size_t /*port*/, const Batch& changes) override {
    const std::vector<uint32_t> behind = RowsBehind(changes);
    if (behind.empty()) return outlet_.Emit(changes);

    const Batch watermarks = changes.Select({&filter_.lateness.watermark, 1}).Take(behind);
    const Column bounds = Evaluate({&filter_.bound, 1}, watermarks, {})[0];
    const Column& times = changes.columns[filter_.time];
    ColumnBuilder raised(times.type(), changes.size());
    const std::span<int64_t> new_times = raised.Extend<int64_t>(changes.size());
    std::ranges::copy(times.values<int64_t>(), new_times.begin());
    std::vector<uint32_t> late;
    std::vector<uint32_t> dropped;
    for (size_t i = 0; i < behind.size(); ++i) {
      const uint32_t row = behind[i];
      const int64_t bound = bounds.values<int64_t>()[i];
      if (!times.IsNull(row) && new_times[row] >= bound) continue;
      late.push_back(row);
      new_times[row] = bound;
      if (times.IsNull(row) || !filter_.reach ||
          changes.columns[*filter_.reach].values<int64_t>()[row] < bound)
        dropped.push_back(row);
    }
    late_.Add(changes, late, filter_.lateness);

    Batch output = changes;
    output.columns[filter_.time] = raised.Finish();
    if (dropped.empty()) return outlet_.Emit(output);
    std::vector<uint32_t> kept;
    std::ranges::set_difference(AllRows(changes.size()), dropped, std::back_inserter(kept));
    outlet_.Emit(output.Take(kept));
  }

 private:
  // Only these can be late, along with those that have no time.
  std::vector<uint32_t> RowsBehind(const Batch& changes) const {
    const Column& times = changes.columns[filter_.time];
    const auto events = changes.columns[filter_.lateness.event_time].values<int64_t>();
    const auto watermarks = changes.columns[filter_.lateness.watermark].values<int64_t>();
    std::vector<uint32_t> behind;
    for (uint32_t row = 0; row < changes.size(); ++row) {
      if (events[row] < watermarks[row] || times.IsNull(row)) behind.push_back(row);
    }
    return behind;
  }

  const LateFilter& filter_;
  LateRows& late_;
  Outlet outlet_;
};

}  // namespace

std::unique_ptr<Operator> MakeLateFilterOperator(const LateFilter& filter, LateRows& late,
                                                 Outlet outlet) {
  return std::make_unique<LateFilterOperator>(filter, late, outlet);
}

}  // namespace freshet
