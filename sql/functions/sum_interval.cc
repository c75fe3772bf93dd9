// sum and avg of interval. Its three fields are summed apart, each under its own key.

#include "sql/functions/partial_sums.h"

namespace freshet {
namespace {

// The keys are stored: never change these.
constexpr int32_t kMicrosKey = 0;
constexpr int32_t kDaysKey = 1;
constexpr int32_t kMonthsKey = 2;

template <typename T>
T Narrow(Int128 sum) {
  if (static_cast<T>(sum) != sum)
    throw SqlError(SqlState::kDatetimeFieldOverflow, "interval out of range");
  return static_cast<T>(sum);
}

class IntervalSum final : public PartialSums {
 public:
  explicit IntervalSum(bool is_average) : PartialSums(TypeId::kInterval), is_average_(is_average) {}

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      if (argument.IsNull(row)) continue;
      const Interval& value = argument.values<Interval>()[row];
      const Int128 weight = weights[row];
      Add(groups[row], kMicrosKey, value.micros * weight, weights[row]);
      if (value.days != 0) Add(groups[row], kDaysKey, value.days * weight, 0);
      if (value.months != 0) Add(groups[row], kMonthsKey, value.months * weight, 0);
    }
  }

 private:
  void AppendResult(std::span<const Part> parts, int64_t count, std::vector<Int128>& /*limbs*/,
                    ColumnBuilder& out) const override {
    Interval sum{};
    for (const Part& part : parts) {
      if (part.key == kMicrosKey) sum.micros = Narrow<int64_t>(part.sum);
      if (part.key == kDaysKey) sum.days = Narrow<int32_t>(part.sum);
      if (part.key == kMonthsKey) sum.months = Narrow<int32_t>(part.sum);
    }
    out.Append(is_average_ ? Divide(sum, static_cast<double>(count)) : sum);
  }

  bool is_average_;
};

}  // namespace

std::unique_ptr<MergingAccumulator> MakeIntervalSum(bool is_average) {
  return std::make_unique<IntervalSum>(is_average);
}

}  // namespace freshet
