// Roots, powers, logarithms and trigonometry in double precision.

#include <cmath>
#include <limits>
#include <numbers>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// Of a function that is 0 or infinite only where its argument is.
double CheckRange(double result, double argument) {
  if (!std::isfinite(argument)) return result;
  if (std::isinf(result)) ThrowFloatOverflow();
  if (result == 0 && argument != 0) ThrowFloatUnderflow();
  return result;
}

double Sqrt(double value) {
  if (value < 0) ThrowNegativeRoot();
  return std::sqrt(value);
}

double Cbrt(double value) noexcept { return std::cbrt(value); }
double Exp(double value) { return CheckRange(std::exp(value), value); }

double Power(double base, double exponent) {
  if (base == 0 && exponent < 0) ThrowZeroToNegativePower();
  if (base < 0 && !std::isnan(exponent) && std::floor(exponent) != exponent) ThrowComplexPower();
  const double result = std::pow(base, exponent);
  return std::isfinite(exponent) ? CheckRange(result, base) : result;
}

double Positive(double value) {
  if (value <= 0) ThrowBadLogarithm(value == 0);
  return value;
}

double Ln(double value) { return std::log(Positive(value)); }
double Log10(double value) { return std::log10(Positive(value)); }

double Pi() noexcept { return std::numbers::pi; }
double Degrees(double radians) { return CheckRange(radians / kRadiansPerDegree, radians); }
double Radians(double degrees) { return CheckRange(degrees * kRadiansPerDegree, degrees); }

// NaN passes.
double Within(double value, double least, double most) {
  if (value < least || value > most)
    throw SqlError(SqlState::kNumericValueOutOfRange, "input is out of range");
  return value;
}

double Finite(double value) {
  return Within(value, std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
}

double Sin(double angle) { return std::sin(Finite(angle)); }
double Cos(double angle) { return std::cos(Finite(angle)); }
double Tan(double angle) { return std::tan(Finite(angle)); }
double Cot(double angle) { return 1 / Tan(angle); }
double Asin(double value) { return std::asin(Within(value, -1, 1)); }
double Acos(double value) { return std::acos(Within(value, -1, 1)); }
double Atan(double value) noexcept { return std::atan(value); }
double Atan2(double y, double x) noexcept { return std::atan2(y, x); }

double Sinh(double value) noexcept { return std::sinh(value); }
double Cosh(double value) noexcept { return std::cosh(value); }
double Tanh(double value) noexcept { return std::tanh(value); }
double Asinh(double value) noexcept { return std::asinh(value); }
double Atanh(double value) { return std::atanh(Within(value, -1, 1)); }
double Acosh(double value) {
  return std::acosh(Within(value, 1, std::numeric_limits<double>::infinity()));
}

// In degrees, each function is scaled by its own value at 30, 45 or 60, so that it is exact there.
// The last bit depends on the order of the steps, which is PostgreSQL's.
double SineUpTo30(double degrees) {
  return std::sin(degrees * kRadiansPerDegree) / std::sin(30 * kRadiansPerDegree) / 2;
}

double CosineUpTo60(double degrees) {
  return 1 -
         (1 - std::cos(degrees * kRadiansPerDegree)) / (1 - std::cos(60 * kRadiansPerDegree)) / 2;
}

// An angle as its mirror image between 0 and 90 degrees.
struct FoldedAngle {
  explicit FoldedAngle(double angle) : degrees(std::fmod(Finite(angle), 360)) {
    if (degrees < 0) Reflect(0, sine_sign);
    if (degrees > 180) Reflect(360, sine_sign);
    if (degrees > 90) Reflect(180, cosine_sign);
  }

  void Reflect(double sum, double& sign) {
    degrees = sum - degrees;
    sign = -sign;
  }

  double degrees;
  double sine_sign = 1;
  double cosine_sign = 1;
};

double SinDegrees(double angle) {
  const auto [degrees, sign, cosine_sign] = FoldedAngle(angle);
  return sign * (degrees <= 30 ? SineUpTo30(degrees) : CosineUpTo60(90 - degrees));
}

double CosDegrees(double angle) {
  const auto [degrees, sine_sign, sign] = FoldedAngle(angle);
  return sign * (degrees <= 60 ? CosineUpTo60(degrees) : SineUpTo30(90 - degrees));
}

// Adding 0 turns -0 into 0.
double TanDegrees(double angle) { return SinDegrees(angle) / CosDegrees(angle) + 0.0; }
double CotDegrees(double angle) { return CosDegrees(angle) / SinDegrees(angle) + 0.0; }

double AsinUpToHalf(double value) { return Asin(value) / std::asin(0.5) * 30; }
double AcosFromHalf(double value) { return Acos(value) / std::acos(0.5) * 60; }

double AsinDegrees(double value) {
  if (value < 0) return -AsinDegrees(-value);
  return value <= 0.5 ? AsinUpToHalf(value) : 90 - AcosFromHalf(value);
}

double AcosDegrees(double value) {
  return value <= 0.5 ? 90 - AsinDegrees(value) : AcosFromHalf(value);
}

double AtanDegrees(double value) noexcept { return std::atan(value) / std::atan(1.0) * 45; }
double Atan2Degrees(double y, double x) noexcept { return std::atan2(y, x) / std::atan(1.0) * 45; }

}  // namespace

void RegisterFloatMath(FunctionRegistry& registry) {
  for (const std::string_view name : {"|/", "sqrt"}) registry.Add<Sqrt>(name);
  for (const std::string_view name : {"||/", "cbrt"}) registry.Add<Cbrt>(name);
  for (const std::string_view name : {"^", "pow", "power"}) registry.Add<Power>(name);
  for (const std::string_view name : {"log", "log10"}) registry.Add<Log10>(name);
  registry.Add<Exp>("exp");
  registry.Add<Ln>("ln");
  registry.Add<Pi>("pi");
  registry.Add<Degrees>("degrees");
  registry.Add<Radians>("radians");
  registry.Add<Sin>("sin");
  registry.Add<SinDegrees>("sind");
  registry.Add<Cos>("cos");
  registry.Add<CosDegrees>("cosd");
  registry.Add<Tan>("tan");
  registry.Add<TanDegrees>("tand");
  registry.Add<Cot>("cot");
  registry.Add<CotDegrees>("cotd");
  registry.Add<Asin>("asin");
  registry.Add<AsinDegrees>("asind");
  registry.Add<Acos>("acos");
  registry.Add<AcosDegrees>("acosd");
  registry.Add<Atan>("atan");
  registry.Add<AtanDegrees>("atand");
  registry.Add<Atan2>("atan2");
  registry.Add<Atan2Degrees>("atan2d");
  registry.Add<Sinh>("sinh");
  registry.Add<Cosh>("cosh");
  registry.Add<Tanh>("tanh");
  registry.Add<Asinh>("asinh");
  registry.Add<Acosh>("acosh");
  registry.Add<Atanh>("atanh");
}

}  // namespace freshet
