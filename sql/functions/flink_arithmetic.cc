// Flink's arithmetic, which is Java's: integers wrap around, and floats never fail. The binder
// computes with the narrower types in the wider ones, and casts the result back.

#include <cmath>
#include <type_traits>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

template <typename T>
struct Wrapping {
  using Bits = std::make_unsigned_t<T>;

  static T Add(T left, T right) noexcept { return static_cast<T>(Bits(left) + Bits(right)); }
  static T Subtract(T left, T right) noexcept { return static_cast<T>(Bits(left) - Bits(right)); }
  static T Multiply(T left, T right) noexcept { return static_cast<T>(Bits(left) * Bits(right)); }

  static T Divide(T dividend, T divisor) {
    if (divisor == 0) ThrowDivisionByZero();
    return divisor == -1 ? Subtract(0, dividend) : dividend / divisor;
  }

  static T Abs(T value) noexcept { return value < 0 ? Subtract(0, value) : value; }
};

struct Doubles {
  static double Add(double left, double right) noexcept { return left + right; }
  static double Subtract(double left, double right) noexcept { return left - right; }
  static double Multiply(double left, double right) noexcept { return left * right; }
  static double Divide(double dividend, double divisor) noexcept { return dividend / divisor; }
  static double Modulo(double dividend, double by) noexcept { return std::fmod(dividend, by); }

  // Unlike PostgreSQL's, these are false beside NaN.
  static bool Less(double left, double right) noexcept { return left < right; }
  static bool AtMost(double left, double right) noexcept { return left <= right; }
};

// The call's type is the result's.
struct Decimals {
  using Result = std::optional<Numeric>;
  using Operand = const Numeric&;

  static Result Add(Operand left, Operand right, Arena& arena, const KernelCall& call) noexcept {
    return FitDecimal(freshet::Add(left, right, arena), call.result, arena);
  }
  static Result Subtract(Operand left, Operand right, Arena& arena,
                         const KernelCall& call) noexcept {
    return FitDecimal(freshet::Subtract(left, right, arena), call.result, arena);
  }
  static Result Multiply(Operand left, Operand right, Arena& arena,
                         const KernelCall& call) noexcept {
    return FitDecimal(freshet::Multiply(left, right, arena), call.result, arena);
  }
  static Result Divide(Operand dividend, Operand divisor, Arena& arena, const KernelCall& call) {
    if (!dividend.is_finite() || !divisor.is_finite()) return std::nullopt;
    const int32_t scale = NumericScale(call.result.modifier);
    return FitDecimal(DivideToScale(dividend, divisor, scale, arena), call.result, arena);
  }
};

template <typename Operators>
void RegisterOperators(FunctionRegistry& registry) {
  registry.Add<Operators::Add>("flink_add").Internal();
  registry.Add<Operators::Subtract>("flink_subtract").Internal();
  registry.Add<Operators::Multiply>("flink_multiply").Internal();
  registry.Add<Operators::Divide>("flink_divide").Internal();
}

}  // namespace

void RegisterFlinkArithmetic(FunctionRegistry& registry) {
  RegisterOperators<Wrapping<int32_t>>(registry);
  RegisterOperators<Wrapping<int64_t>>(registry);
  RegisterOperators<Doubles>(registry);
  RegisterOperators<Decimals>(registry);
  registry.Add<Wrapping<int32_t>::Abs>("flink_abs").Internal();
  registry.Add<Wrapping<int64_t>::Abs>("flink_abs").Internal();
  registry.Add<Doubles::Modulo>("flink_modulo").Internal();
  registry.Add<Doubles::Less>("flink_less").Internal();
  registry.Add<Doubles::AtMost>("flink_at_most").Internal();
}

}  // namespace freshet
