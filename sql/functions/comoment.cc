// The sum of (x - mean of x) * (y - mean of y) over pairs of floats, from which variances and
// regressions follow. The sums of x, y and x * y are exact and only the result is rounded, so
// nothing is lost to cancellation, and a constant x gives 0.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "sql/functions/errors.h"
#include "sql/functions/partial_sums.h"

namespace freshet {
namespace {

using Part = PartialSums::Part;

// The keys are stored: never change these. Each of the three sums has a key for each limb.
constexpr int32_t kCountKey = 0;
constexpr int32_t kNotFiniteKey = 1;
constexpr int32_t kKeysPerSum = 100;
constexpr int32_t kXKeys = kKeysPerSum;
constexpr int32_t kYKeys = 2 * kKeysPerSum;
constexpr int32_t kProductKeys = 3 * kKeysPerSum;
constexpr int32_t kLimbBits = 56;  // Leaves room in 128 bits for a sum of products of limbs.
constexpr int64_t kLimbBase = int64_t{1} << kLimbBits;

constexpr int32_t kLeastExponent = -1074;
constexpr int32_t kFractionBits = 52;
constexpr int32_t kExponentMask = 0x7ff;

// More than a double's precision, however short the leading limb is.
constexpr size_t kRoundedLimbs = 3;

// sign * mantissa * 2^shift, in units of the least float, or of its square for a product.
struct Scaled {
  int64_t sign;
  UInt128 mantissa;
  int32_t shift;
};

Scaled Split(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t leading_bit = uint64_t{1} << kFractionBits;
  const uint64_t fraction = bits & (leading_bit - 1);
  const auto exponent = static_cast<int32_t>(bits >> kFractionBits) & kExponentMask;
  const int64_t sign = std::signbit(value) ? -1 : 1;
  if (exponent == 0) return {sign, fraction, 0};
  return {sign, leading_bit | fraction, exponent - 1};
}

// Leaves the magnitude of one of the sums in `limbs`, and returns its sign.
int LoadSum(std::span<const Part> parts, int32_t first_key, std::vector<Int128>& limbs) {
  limbs.clear();
  for (const Part& part : parts) {
    if (part.key < first_key || part.key >= first_key + kKeysPerSum) continue;
    limbs.resize(part.key - first_key);
    limbs.push_back(part.sum);
  }
  return CarryLimbs<kLimbBase>(limbs) ? -1 : 1;
}

class Comoment final : public PartialSums {
 public:
  Comoment() : PartialSums(TypeId::kFloat64) {}

  void Update(std::span<const uint32_t> groups, const Column& argument,
              std::span<const int64_t> weights) override {
    const std::span<const std::string_view> pairs = argument.values<std::string_view>();
    for (size_t row = 0; row < groups.size(); ++row) {
      if (argument.IsNull(row)) continue;
      FloatPair pair;
      std::memcpy(&pair, pairs[row].data(), sizeof pair);
      AddPair(groups[row], pair, weights[row]);
    }
  }

 private:
  void AddPair(uint32_t group, FloatPair pair, int64_t weight) {
    uint32_t previous = Add(group, kCountKey, 0, weight);
    if (!std::isfinite(pair.x) || !std::isfinite(pair.y)) [[unlikely]] {
      Add(group, kNotFiniteKey, weight, 0, previous);
      return;
    }
    const Scaled x = Split(pair.x);
    const Scaled y = Split(pair.y);
    const Scaled product{x.sign * y.sign, x.mantissa * y.mantissa, x.shift + y.shift};
    previous = AddScaled(group, kXKeys, x, weight, previous);
    previous = AddScaled(group, kYKeys, y, weight, previous);
    AddScaled(group, kProductKeys, product, weight, previous);
  }

  uint32_t AddScaled(uint32_t group, int32_t first_key, const Scaled& value, int64_t weight,
                     uint32_t previous) {
    int32_t key = first_key + value.shift / kLimbBits;
    int32_t shift = value.shift % kLimbBits;
    for (UInt128 rest = value.mantissa; rest != 0; ++key, shift = 0) {
      const auto limb = static_cast<int64_t>((rest << shift) % kLimbBase);
      rest >>= kLimbBits - shift;
      if (limb != 0) previous = Add(group, key, Int128{limb} * value.sign * weight, 0, previous);
    }
    return previous;
  }

  // Leaves count * sum of products - sum of x * sum of y in `limbs`, without carrying.
  void LoadNumerator(std::span<const Part> parts, int64_t count, std::vector<Int128>& limbs) const {
    const int product_sign = LoadSum(parts, kProductKeys, limbs);
    const int cross_sign = LoadSum(parts, kXKeys, x_limbs_) * LoadSum(parts, kYKeys, y_limbs_);
    for (Int128& limb : limbs) limb *= Int128{count} * product_sign;
    limbs.resize(std::max(limbs.size(), x_limbs_.size() + y_limbs_.size()));
    for (size_t i = 0; i < x_limbs_.size(); ++i) {
      if (x_limbs_[i] == 0) continue;
      for (size_t j = 0; j < y_limbs_.size(); ++j)
        limbs[i + j] -= x_limbs_[i] * y_limbs_[j] * cross_sign;
    }
  }

  void AppendResult(std::span<const Part> parts, int64_t count, std::vector<Int128>& limbs,
                    ColumnBuilder& out) const override {
    if (parts.size() > 1 && parts[1].key == kNotFiniteKey) {
      out.Append(std::numeric_limits<double>::quiet_NaN());
      return;
    }
    LoadNumerator(parts, count, limbs);
    const bool is_negative = CarryLimbs<kLimbBase>(limbs);
    const size_t dropped = limbs.size() - std::min(limbs.size(), kRoundedLimbs);
    long double leading = 0;
    for (size_t i = limbs.size(); i > dropped; --i)
      leading = leading * kLimbBase + static_cast<long double>(limbs[i - 1]);

    const int32_t exponent = 2 * kLeastExponent + static_cast<int32_t>(dropped) * kLimbBits;
    const double magnitude = std::ldexp(static_cast<double>(leading / count), exponent);
    if (std::isinf(magnitude)) ThrowFloatOverflow();
    out.Append(is_negative ? -magnitude : magnitude);
  }

  mutable std::vector<Int128> x_limbs_;  // Scratch.
  mutable std::vector<Int128> y_limbs_;
};

}  // namespace

std::unique_ptr<MergingAccumulator> MakeComoment() { return std::make_unique<Comoment>(); }

}  // namespace freshet
