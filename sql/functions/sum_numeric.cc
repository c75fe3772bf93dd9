// sum and avg of numeric. A key is a scale and a place in the coefficient, so the result's scale is
// the largest among the values that remain.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "sql/functions/partial_sums.h"

namespace freshet {
namespace {

// The keys are stored: never change these. A finite value's is scale * kLimbsPerScale + limb.
constexpr int32_t kNaNKey = -3;
constexpr int32_t kMinusInfinityKey = -2;
constexpr int32_t kInfinityKey = -1;
constexpr int32_t kLimbsPerScale = 1 << 14;
constexpr size_t kLimbDigits = 18;
constexpr auto kLimbBase = static_cast<int64_t>(kPowersOfTen[kLimbDigits]);

static_assert(kLimbsPerScale * kLimbDigits > kMaxNumericIntegerDigits + kMaxNumericScale);

class NumericSum final : public PartialSums {
 public:
  explicit NumericSum(bool is_average) : PartialSums(TypeId::kNumeric), is_average_(is_average) {}

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    const std::span<const Numeric> values = argument.values<Numeric>();
    for (size_t row = 0; row < groups.size(); ++row) {
      if (!argument.IsNull(row)) AddValue(groups[row], values[row], weights[row]);
    }
  }

 private:
  void AddValue(uint32_t group, const Numeric& value, int64_t weight) {
    const auto narrow = static_cast<int64_t>(value.coefficient());
    if (value.is_small() && narrow == value.coefficient()) [[likely]] {
      Add(group, value.scale * kLimbsPerScale, Int128{narrow} * weight, weight);
    } else if (value.is_finite()) {
      AddLimbs(group, value, weight);
    } else if (value.is_nan()) {
      Add(group, kNaNKey, 0, weight);
    } else {
      Add(group, value.sign() < 0 ? kMinusInfinityKey : kInfinityKey, 0, weight);
    }
  }

  void AddLimbs(uint32_t group, const Numeric& value, int64_t weight) {
    const CoefficientDigits coefficient(value);
    std::string_view digits = coefficient.view();
    uint32_t previous = kNone;
    for (int32_t key = value.scale * kLimbsPerScale; !digits.empty(); ++key) {
      const size_t length = std::min(digits.size(), kLimbDigits);
      int64_t limb = 0;
      std::from_chars(digits.end() - length, digits.end(), limb);
      digits.remove_suffix(length);
      const int64_t count = previous == kNone ? weight : 0;
      previous = Add(group, key, Int128{limb} * value.sign() * weight, count, previous);
    }
  }

  // Of parts that share a scale, or of one that stands for a special value.
  static Numeric Total(std::span<const Part> parts, std::vector<Int128>& limbs, Arena& arena) {
    const int32_t last_key = parts.back().key;
    if (last_key == kNaNKey) return Numeric::NaN();
    if (last_key < 0) return Numeric::Infinity(last_key == kMinusInfinityKey);
    const int32_t scale = last_key / kLimbsPerScale;
    if (last_key % kLimbsPerScale == 0) return Numeric::FromInt128(parts[0].sum, scale, arena);

    limbs.assign(last_key % kLimbsPerScale + 1, 0);
    for (const Part& part : parts) limbs[part.key % kLimbsPerScale] = part.sum;
    const bool is_negative = CarryLimbs<kLimbBase>(limbs);
    std::string digits = "0";
    for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb)
      fmt::format_to(std::back_inserter(digits), "{:0{}}", static_cast<int64_t>(*limb),
                     kLimbDigits);
    return Numeric::FromDigits(is_negative, digits, scale, arena);
  }

  static bool ShareScale(const Part& first, const Part& later) {
    return first.key >= 0 && first.key / kLimbsPerScale == later.key / kLimbsPerScale;
  }

  void AppendResult(std::span<const Part> parts, int64_t count, std::vector<Int128>& limbs,
                    ColumnBuilder& out) const override {
    Arena scratch;
    Numeric sum{};
    while (!parts.empty()) {
      size_t length = 1;
      while (length < parts.size() && ShareScale(parts[0], parts[length])) ++length;
      sum = freshet::Add(sum, Total(parts.first(length), limbs, scratch), scratch);
      parts = parts.subspan(length);
    }
    if (is_average_) sum = Divide(sum, Numeric::FromInt64(count), scratch);
    out.Append(sum.CopyTo(out.arena()));
  }

  bool is_average_;
};

}  // namespace

std::unique_ptr<MergingAccumulator> MakeNumericSum(bool is_average) {
  return std::make_unique<NumericSum>(is_average);
}

}  // namespace freshet
