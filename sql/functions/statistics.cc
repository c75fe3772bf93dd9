// The last step of the statistical aggregates: from counts and sums to PostgreSQL's results.

#include <cmath>
#include <optional>

#include "sql/functions/accumulators.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

Bytea PairOfFloats(double x, double y, Arena& arena) noexcept {
  const FloatPair pair{x, y};
  return {arena.Copy({reinterpret_cast<const char*>(&pair), sizeof pair})};
}

// Like PostgreSQL's, these give NULL where they would divide by zero, and never raise an error.
std::optional<double> Ratio(double dividend, double divisor) noexcept {
  if (divisor == 0) return std::nullopt;
  return dividend / divisor;
}

std::optional<double> Correlation(double sxx, double syy, double sxy) noexcept {
  if (sxx == 0 || syy == 0) return std::nullopt;
  return sxy / std::sqrt(sxx * syy);
}

std::optional<double> Determination(double sxx, double syy, double sxy) noexcept {
  if (sxx == 0) return std::nullopt;
  return syy == 0 ? 1 : sxy * sxy / (sxx * syy);
}

std::optional<double> Intercept(double count, double sx, double sy, double sxx,
                                double sxy) noexcept {
  if (sxx == 0) return std::nullopt;
  return (sy - sx * sxy / sxx) / count;
}

// `freedom` is the count for a population, and one less for a sample.
std::optional<Numeric> Variance(int64_t count, int64_t freedom, const Numeric& sum,
                                const Numeric& squares, Arena& arena) {
  if (freedom <= 0) return std::nullopt;
  if (!sum.is_finite()) return Numeric::NaN();
  Arena scratch;
  const Numeric values = Numeric::FromInt64(count);
  const Numeric spread =
      Subtract(Multiply(values, squares, scratch), Multiply(sum, sum, scratch), scratch);
  if (spread.sign() <= 0) return Numeric{};
  return Divide(spread, Multiply(values, Numeric::FromInt64(freedom), scratch), arena);
}

// The root at the scale of the variance. `root` is rounded already, perhaps to more decimals, and
// one that was rounded up to a half must not go up again.
Numeric Deviation(const Numeric& variance, const Numeric& root, Arena& arena) {
  if (variance.sign() == 0) return variance;
  Arena scratch;
  const Numeric rounded = Round(root, variance.scale, scratch);
  const Numeric least = Subtract(rounded, Numeric::Small(5, variance.scale + 1), scratch);
  const bool is_too_high = Compare(Multiply(least, least, scratch), variance) > 0;
  return Subtract(rounded, Numeric::Small(is_too_high ? 1 : 0, variance.scale), arena);
}

}  // namespace

void RegisterStatistics(FunctionRegistry& registry) {
  registry.Add<PairOfFloats>("float_pair").Internal();
  registry.Add<Ratio>("ratio").Internal();
  registry.Add<Correlation>("correlation").Internal();
  registry.Add<Determination>("determination").Internal();
  registry.Add<Intercept>("intercept").Internal();
  registry.Add<Variance>("variance_of_sums").Internal();
  registry.Add<Deviation>("deviation").Internal();
}

}  // namespace freshet
