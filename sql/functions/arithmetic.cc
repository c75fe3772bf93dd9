// The arithmetic and bit operators of numbers, with abs and mod.

#include <cmath>
#include <concepts>

#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

template <typename T>
T Identity(T value) noexcept {
  return value;
}

template <std::integral T>
struct Integers {
  static T Add(T left, T right) {
    T sum = 0;
    if (__builtin_add_overflow(left, right, &sum)) ThrowIntegerOutOfRange(kIntegerName<T>);
    return sum;
  }

  static T Subtract(T left, T right) {
    T difference = 0;
    if (__builtin_sub_overflow(left, right, &difference)) ThrowIntegerOutOfRange(kIntegerName<T>);
    return difference;
  }

  static T Multiply(T left, T right) {
    T product = 0;
    if (__builtin_mul_overflow(left, right, &product)) ThrowIntegerOutOfRange(kIntegerName<T>);
    return product;
  }

  static T Divide(T dividend, T divisor) {
    if (divisor == 0) ThrowDivisionByZero();
    if (divisor == -1) return Negate(dividend);
    return static_cast<T>(dividend / divisor);
  }

  static T Modulo(T dividend, T divisor) {
    if (divisor == 0) ThrowDivisionByZero();
    if (divisor == -1) return 0;  // The CPU traps on the least value % -1.
    return static_cast<T>(dividend % divisor);
  }

  static T Negate(T value) { return Subtract(0, value); }
  static T Abs(T value) { return value < 0 ? Negate(value) : value; }

  static T BitAnd(T left, T right) noexcept { return static_cast<T>(left & right); }
  static T BitOr(T left, T right) noexcept { return static_cast<T>(left | right); }
  static T BitXor(T left, T right) noexcept { return static_cast<T>(left ^ right); }
  static T BitNot(T value) noexcept { return static_cast<T>(~value); }

  // PostgreSQL leaves the count to the CPU, which takes it modulo the register's width.
  static constexpr int32_t kShiftMask = sizeof(T) == sizeof(int64_t) ? 63 : 31;
  static T ShiftLeft(T value, int32_t count) noexcept {
    return static_cast<T>(value << (count & kShiftMask));
  }
  static T ShiftRight(T value, int32_t count) noexcept {
    return static_cast<T>(value >> (count & kShiftMask));
  }
};

template <std::floating_point T>
struct Floats {
  static T CheckOverflow(T result, T left, T right) {
    if (std::isinf(result) && !std::isinf(left) && !std::isinf(right)) ThrowFloatOverflow();
    return result;
  }

  static T Add(T left, T right) { return CheckOverflow(left + right, left, right); }
  static T Subtract(T left, T right) { return CheckOverflow(left - right, left, right); }

  static T Multiply(T left, T right) {
    const T product = left * right;
    if (product == 0 && left != 0 && right != 0) ThrowFloatUnderflow();
    return CheckOverflow(product, left, right);
  }

  static T Divide(T dividend, T divisor) {
    if (divisor == 0 && !std::isnan(dividend)) ThrowDivisionByZero();
    const T quotient = dividend / divisor;
    if (quotient == 0 && dividend != 0 && !std::isinf(divisor)) ThrowFloatUnderflow();
    return CheckOverflow(quotient, dividend, divisor);
  }

  static T Negate(T value) noexcept { return -value; }
  static T Abs(T value) noexcept { return std::fabs(value); }
};

struct Numerics {
  static Numeric Add(const Numeric& left, const Numeric& right, Arena& arena) {
    return freshet::Add(left, right, arena);
  }
  static Numeric Subtract(const Numeric& left, const Numeric& right, Arena& arena) {
    return freshet::Subtract(left, right, arena);
  }
  static Numeric Multiply(const Numeric& left, const Numeric& right, Arena& arena) {
    return freshet::Multiply(left, right, arena);
  }
  static Numeric Divide(const Numeric& dividend, const Numeric& divisor, Arena& arena) {
    return freshet::Divide(dividend, divisor, arena);
  }
  static Numeric Negate(const Numeric& value, Arena& arena) noexcept {
    return freshet::Negate(value, arena);
  }
  static Numeric Abs(const Numeric& value, Arena& arena) noexcept {
    return freshet::Abs(value, arena);
  }
};

template <typename T, typename Operators>
void RegisterNumber(FunctionRegistry& registry) {
  registry.Add<Operators::Add>("+");
  registry.Add<Operators::Subtract>("-");
  registry.Add<Operators::Multiply>("*");
  registry.Add<Operators::Divide>("/");
  registry.Add<Identity<T>>("+");
  registry.Add<Operators::Negate>("-");
  registry.Add<Operators::Abs>("@");
  registry.Add<Operators::Abs>("abs");
}

template <typename T>
void RegisterInteger(FunctionRegistry& registry) {
  RegisterNumber<T, Integers<T>>(registry);
  registry.Add<Integers<T>::Modulo>("%");
  registry.Add<Integers<T>::Modulo>("mod");
  registry.Add<Integers<T>::BitAnd>("&");
  registry.Add<Integers<T>::BitOr>("|");
  registry.Add<Integers<T>::BitXor>("#");
  registry.Add<Integers<T>::BitNot>("~");
  registry.Add<Integers<T>::ShiftLeft>("<<");
  registry.Add<Integers<T>::ShiftRight>(">>");
}

}  // namespace

void RegisterArithmetic(FunctionRegistry& registry) {
  RegisterInteger<int16_t>(registry);
  RegisterInteger<int32_t>(registry);
  RegisterInteger<int64_t>(registry);
  RegisterNumber<float, Floats<float>>(registry);
  RegisterNumber<double, Floats<double>>(registry);
  RegisterNumber<Numeric, Numerics>(registry);
  registry.Add<Modulo>("%");
  registry.Add<Modulo>("mod");
  registry.Add<DivideTruncating>("div");
}

}  // namespace freshet
