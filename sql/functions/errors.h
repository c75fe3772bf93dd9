// PostgreSQL's errors that several families raise. They are out of line to keep kernels small.
#pragma once

#include <cstdint>
#include <string_view>

namespace freshet {

template <typename T>
inline constexpr std::string_view kIntegerName = "bigint";
template <>
inline constexpr std::string_view kIntegerName<int32_t> = "integer";
template <>
inline constexpr std::string_view kIntegerName<int16_t> = "smallint";

[[noreturn]] void ThrowDivisionByZero();
[[noreturn]] void ThrowIntegerOutOfRange(std::string_view type_name);
[[noreturn]] void ThrowFloatOverflow();
[[noreturn]] void ThrowFloatUnderflow();
[[noreturn]] void ThrowNegativeRoot();
[[noreturn]] void ThrowZeroToNegativePower();
[[noreturn]] void ThrowComplexPower();
[[noreturn]] void ThrowBadLogarithm(bool is_zero);
[[noreturn]] void ThrowNegativeSubstringLength();
[[noreturn]] void ThrowLongEscape();
[[noreturn]] void ThrowTimestampOutOfRange();
[[noreturn]] void ThrowIntervalOutOfRange();

}  // namespace freshet
