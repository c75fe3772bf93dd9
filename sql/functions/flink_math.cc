// Flink's functions of numbers. As in Java, what has no answer is NaN or infinite, and no error.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/flink_kernel.h"

namespace freshet {
namespace {

double Ln(double value) noexcept { return std::log(value); }
double Log(double base, double value) noexcept { return std::log(value) / std::log(base); }
double Log2(double value) noexcept { return Log(2, value); }
double Log10(double value) noexcept { return std::log10(value); }
double Exp(double value) noexcept { return std::exp(value); }
double Sqrt(double value) noexcept { return std::sqrt(value); }
double Power(double base, double exponent) noexcept { return std::pow(base, exponent); }
double Sin(double angle) noexcept { return std::sin(angle); }
double Cos(double angle) noexcept { return std::cos(angle); }
double Tan(double angle) noexcept { return std::tan(angle); }
double Cot(double angle) noexcept { return 1 / std::tan(angle); }
double Asin(double value) noexcept { return std::asin(value); }
double Acos(double value) noexcept { return std::acos(value); }
double Sinh(double value) noexcept { return std::sinh(value); }
double Cosh(double value) noexcept { return std::cosh(value); }
double Degrees(double angle) noexcept { return angle * (180 / std::numbers::pi); }
double E() noexcept { return std::numbers::e; }

Numeric Cut(const Numeric& value, int32_t decimals, bool rounds, Arena& arena) {
  constexpr int32_t kPastAnyDouble = 400;
  decimals = std::clamp(decimals, -kPastAnyDouble, value.scale);
  return rounds ? Round(value, decimals, arena) : Truncate(value, decimals, arena);
}

// To the type of the call.
std::optional<Numeric> CutDecimal(const Numeric& value, int32_t decimals, bool rounds, Arena& arena,
                                  const KernelCall& call) {
  return FitDecimal(Cut(value, decimals, rounds, arena), call.result, arena);
}

// By the digits that the value prints with, so that 2.675 rounds up.
double CutDouble(double value, int32_t decimals, bool rounds, Arena& arena) {
  const std::optional<Numeric> digits = ShortestDecimal(value, arena);
  return digits ? NumericToDouble(Cut(*digits, decimals, rounds, arena)) : value;
}

}  // namespace

void RegisterFlinkMath(FunctionRegistry& registry) {
  AddFlink<Ln>(registry, "ln");
  AddFlink<Ln>(registry, "log");
  AddFlink<Log>(registry, "log");
  AddFlink<Log2>(registry, "log2");
  AddFlink<Log10>(registry, "log10");
  AddFlink<Exp>(registry, "exp");
  AddFlink<Sqrt>(registry, "sqrt");
  AddFlink<Power>(registry, "power");
  AddFlink<Power>(registry, "pow");
  AddFlink<Sin>(registry, "sin");
  AddFlink<Cos>(registry, "cos");
  AddFlink<Tan>(registry, "tan");
  AddFlink<Cot>(registry, "cot");
  AddFlink<Asin>(registry, "asin");
  AddFlink<Acos>(registry, "acos");
  AddFlink<Sinh>(registry, "sinh");
  AddFlink<Cosh>(registry, "cosh");
  AddFlink<Degrees>(registry, "degrees");
  AddFlink<E>(registry, "e");
  registry.Add<CutDecimal>("flink_round").Internal();
  registry.Add<CutDouble>("flink_round").Internal();
}

}  // namespace freshet
