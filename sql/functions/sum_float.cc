// sum and avg of real and double precision. The sum is exact, and rounded once, so it does not
// depend on the order of the rows. A key stands for a power of two.

#include <bit>
#include <cmath>
#include <limits>

#include "sql/functions/errors.h"
#include "sql/functions/partial_sums.h"

namespace freshet {
namespace {

using Part = PartialSums::Part;

// The keys are stored: never change these. An amount under key k >= 0 counts units of
// 2^(kLeastExponent + k * kLimbBits).
constexpr int32_t kNaNKey = -4;
constexpr int32_t kMinusInfinityKey = -3;
constexpr int32_t kInfinityKey = -2;
constexpr int32_t kMinusZeroKey = -1;
constexpr int32_t kLeastExponent = -1074;
constexpr int32_t kLimbBits = 11;  // The most for which a shifted mantissa fits an int64_t.

constexpr int32_t kFractionBits = 52;
constexpr int32_t kSpecialExponent = 0x7ff;

// Enough for a mantissa, its rounding bit and a sticky bit, however short the leading limb is.
constexpr size_t kRoundedLimbs = 6;

// The nearest T to the exact sum of parts with keys from 0.
template <typename T>
T RoundSum(std::span<const Part> parts, std::vector<Int128>& limbs) {
  const int32_t first_key = parts.front().key;
  limbs.assign(parts.back().key - first_key + 1, 0);
  for (const Part& part : parts) limbs[part.key - first_key] = part.sum;
  const bool is_negative = CarryLimbs<int64_t{1} << kLimbBits>(limbs);

  const size_t dropped = limbs.size() > kRoundedLimbs ? limbs.size() - kRoundedLimbs : 0;
  Int128 leading = 0;
  for (size_t i = limbs.size(); i > dropped; --i) leading = leading << kLimbBits | limbs[i - 1];
  for (size_t i = 0; i < dropped; ++i) leading |= int{limbs[i] != 0};

  const int32_t exponent = kLeastExponent + (first_key + static_cast<int32_t>(dropped)) * kLimbBits;
  const T magnitude = std::ldexp(static_cast<T>(leading), exponent);
  if (std::isinf(magnitude)) ThrowFloatOverflow();
  return is_negative ? -magnitude : magnitude;
}

template <typename T>
T Total(std::span<const Part> parts, std::vector<Int128>& limbs) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  const int32_t first_key = parts.front().key;
  const bool has_both_infinities = parts.size() > 1 && parts[1].key == kInfinityKey;
  if (first_key == kNaNKey || has_both_infinities) return std::numeric_limits<T>::quiet_NaN();
  if (first_key == kMinusInfinityKey) return -kInfinity;
  if (first_key == kInfinityKey) return kInfinity;
  if (first_key == kMinusZeroKey) parts = parts.subspan(1);
  if (parts.empty()) return -T{0};

  // Zeros count under key 0, far below the others, and need not widen the sum.
  while (parts.size() > 1 && parts.front().sum == 0) parts = parts.subspan(1);
  return RoundSum<T>(parts, limbs);
}

class FloatSum final : public PartialSums {
 public:
  FloatSum(bool is_average, Type result) : PartialSums(result), is_average_(is_average) {}

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    const bool is_real = argument.type().id == TypeId::kFloat32;
    for (size_t row = 0; row < groups.size(); ++row) {
      if (argument.IsNull(row)) continue;
      const double value = is_real ? argument.values<float>()[row] : argument.values<double>()[row];
      AddValue(groups[row], value, weights[row]);
    }
  }

 private:
  void AddValue(uint32_t group, double value, int64_t weight) {
    const auto bits = std::bit_cast<int64_t>(value);
    const bool is_negative = bits < 0;
    if (!std::isfinite(value) || (value == 0 && is_negative)) [[unlikely]] {
      Add(group, SpecialKey(value), 0, weight);
      return;
    }
    int64_t mantissa = bits & ((int64_t{1} << kFractionBits) - 1);
    auto exponent = static_cast<int32_t>((bits >> kFractionBits) & kSpecialExponent);
    if (exponent > 0) {
      // A normal number has a leading bit that is not stored, and the least has a subnormal's unit.
      mantissa |= int64_t{1} << kFractionBits;
      --exponent;
    }
    const int64_t amount = mantissa << (exponent % kLimbBits);
    Add(group, exponent / kLimbBits, Int128{is_negative ? -amount : amount} * weight, weight);
  }

  static int32_t SpecialKey(double value) {
    if (std::isnan(value)) return kNaNKey;
    if (value == 0) return kMinusZeroKey;
    return value < 0 ? kMinusInfinityKey : kInfinityKey;
  }

  void AppendResult(std::span<const Part> parts, int64_t count, std::vector<Int128>& limbs,
                    ColumnBuilder& out) const override {
    if (is_average_) {
      // PostgreSQL's average starts from 0, which turns -0 into 0.
      out.Append((0.0 + Total<double>(parts, limbs)) / static_cast<double>(count));
    } else if (out.type().id == TypeId::kFloat32) {
      out.Append(Total<float>(parts, limbs));
    } else {
      out.Append(Total<double>(parts, limbs));
    }
  }

  bool is_average_;
};

}  // namespace

std::unique_ptr<MergingAccumulator> MakeFloatSum(bool is_average, Type result) {
  return std::make_unique<FloatSum>(is_average, result);
}

}  // namespace freshet
