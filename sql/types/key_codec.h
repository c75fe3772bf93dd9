// The key of one value: bytes that sort as it does, and that show where they end.
//
// NULL       0xff, or 0x00 where NULLs come first. No value starts with either.
// integer    0x80 + n, then the n low bytes, big-endian, that are not leading zeros; a negative one
//            has 0x7f - n and leaves out leading 0xff. So do booleans, points in time and enums.
// float      The integer that has the float's sign and the bits of its magnitude. One NaN is used.
// interval   Two integers: the whole days of its span, and the microseconds that remain.
// text       0x01, the bytes, 0x00. Also json and jsonpath.
// numeric    A NumericClass. For ±0.d1d2... * 10^e, the integer e and the digits follow, in groups
//            of 18: 8 big-endian bytes of twice the group, plus 1 if another follows. The last is
//            padded with zeros, and is not 0. All after the class is inverted if it is negative.
//
// composite_keys.cc has the other types.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <utility>

#include "sql/types/type.h"
#include "storage/runtime/varint.h"

namespace freshet {

inline constexpr char kNullFirst = '\x00';
inline constexpr char kNullLast = '\xff';

inline void Invert(char* begin, const char* end) {
  for (; begin != end; ++begin) *begin = static_cast<char>(~*begin);
}

template <typename Unsigned>
void StoreBigEndian(uint64_t value, char* out) {
  const auto bytes = static_cast<Unsigned>(__builtin_bswap64(value << (64 - 8 * sizeof(Unsigned))));
  std::memcpy(out, &bytes, sizeof bytes);
}

// Each codec has Size(value), Write(value, out) which returns the end, and Read(in, modifier,
// arena) which advances `in`. This one is for integers.
template <typename T>
struct KeyCodec {
  static size_t Size(T value) {
    const int64_t wide = value;
    const auto significant = static_cast<uint64_t>(wide ^ (wide >> 63));
    return 1 + static_cast<size_t>(71 - std::countl_zero(significant)) / 8;
  }

  static char* Write(T value, char* out) {
    const int64_t wide = value;
    const auto bits = static_cast<uint64_t>(wide);
    const size_t count = Size(value) - 1;
    *out++ = static_cast<char>(wide < 0 ? 0x7f - count : 0x80 + count);
    // Two stores that may overlap cover any count, and touch nothing of the next row.
    if (count >= 4) {
      StoreBigEndian<uint32_t>(bits >> (8 * (count - 4)), out);
      StoreBigEndian<uint32_t>(bits, out + count - 4);
    } else if (count >= 2) {
      StoreBigEndian<uint16_t>(bits >> (8 * (count - 2)), out);
      StoreBigEndian<uint16_t>(bits, out + count - 2);
    } else if (count == 1) {
      *out = static_cast<char>(bits);
    }
    return out + count;
  }

  // `mask` is 0xff for bytes that are inverted.
  static T ReadMasked(const char*& in, uint8_t mask) {
    const int header = static_cast<uint8_t>(*in++) ^ mask;
    const bool negative = header < 0x80;
    uint64_t bits = negative ? ~uint64_t{0} : 0;
    for (int count = negative ? 0x7f - header : header - 0x80; count > 0; --count)
      bits = bits << 8 | static_cast<uint8_t>(*in++ ^ mask);
    return static_cast<T>(bits);
  }

  static T Read(const char*& in, int32_t /*modifier*/, Arena& /*arena*/) {
    return ReadMasked(in, 0);
  }
};

using IntegerKey = KeyCodec<int64_t>;

template <std::floating_point Float>
struct KeyCodec<Float> {
  using Bits = std::conditional_t<sizeof(Float) == 4, int32_t, int64_t>;

  static int64_t ToInteger(Float value) {
    if (std::isnan(value)) value = std::numeric_limits<Float>::quiet_NaN();
    const auto magnitude = std::bit_cast<Bits>(std::abs(value));
    return value < 0 ? -magnitude : magnitude;
  }

  static size_t Size(Float value) { return IntegerKey::Size(ToInteger(value)); }
  static char* Write(Float value, char* out) { return IntegerKey::Write(ToInteger(value), out); }

  static Float Read(const char*& in, int32_t /*modifier*/, Arena& /*arena*/) {
    const int64_t integer = IntegerKey::ReadMasked(in, 0);
    const auto magnitude = std::bit_cast<Float>(static_cast<Bits>(std::abs(integer)));
    return integer < 0 ? -magnitude : magnitude;
  }
};

template <>
struct KeyCodec<Interval> {
  static std::pair<int64_t, int64_t> SplitSpan(const Interval& value) {
    const int64_t days =
        int64_t{value.months} * kDaysPerMonth + value.days + value.micros / kMicrosPerDay;
    const int64_t micros = value.micros % kMicrosPerDay;
    return micros < 0 ? std::pair(days - 1, micros + kMicrosPerDay) : std::pair(days, micros);
  }

  static int32_t Saturate(int64_t value) {
    using Limits = std::numeric_limits<int32_t>;
    return static_cast<int32_t>(std::clamp<int64_t>(value, Limits::min(), Limits::max()));
  }

  static size_t Size(const Interval& value) {
    const auto [days, micros] = SplitSpan(value);
    return IntegerKey::Size(days) + IntegerKey::Size(micros);
  }

  static char* Write(const Interval& value, char* out) {
    const auto [days, micros] = SplitSpan(value);
    return IntegerKey::Write(micros, IntegerKey::Write(days, out));
  }

  static Interval Read(const char*& in, int32_t /*modifier*/, Arena& /*arena*/) {
    const int64_t days = IntegerKey::ReadMasked(in, 0);
    const Int128 span = Int128{days} * kMicrosPerDay + IntegerKey::ReadMasked(in, 0);
    Interval value = {};
    if (Saturate(days) != days) value.months = Saturate(days / kDaysPerMonth);
    value.days = Saturate(days - int64_t{value.months} * kDaysPerMonth);
    value.micros = static_cast<int64_t>(span - IntervalSpan(value));
    return value;
  }
};

template <>
struct KeyCodec<std::string_view> {
  static size_t Size(std::string_view value) { return value.size() + 2; }

  static char* Write(std::string_view value, char* out) {
    *out++ = '\x01';
    out = std::copy(value.begin(), value.end(), out);
    *out++ = '\x00';
    return out;
  }

  static std::string_view ReadInPlace(const char*& in) {
    const std::string_view value(in + 1);
    in += Size(value);
    return value;
  }

  static std::string_view Read(const char*& in, int32_t /*modifier*/, Arena& arena) {
    return arena.Copy(ReadInPlace(in));
  }
};

enum class NumericClass : char { kMinusInfinity = 1, kNegative, kZero, kPositive, kInfinity, kNaN };

template <>
struct KeyCodec<Numeric> {
  static constexpr size_t kGroupDigits = 18;
  static constexpr size_t kGroupBytes = 8;

  // The usual value, whose key needs neither its digits nor a division.
  static bool IsOneGroup(const Numeric& value) {
    return value.is_small() && !value.is_zero() &&
           Magnitude(value.coefficient()) < static_cast<UInt128>(kPowersOfTen[kGroupDigits]);
  }

  static int64_t CountDigits(uint64_t magnitude) {
    const int estimate = (64 - std::countl_zero(magnitude)) * 1233 >> 12;  // log10(2) is 1233/4096.
    return estimate + (magnitude >= static_cast<uint64_t>(kPowersOfTen[estimate]) ? 1 : 0);
  }

  static NumericClass Classify(const Numeric& value) {
    if (value.is_nan()) return NumericClass::kNaN;
    const int distance = value.is_infinite() ? 2 * value.sign() : value.sign();
    return static_cast<NumericClass>(static_cast<int>(NumericClass::kZero) + distance);
  }

  static size_t Size(const Numeric& value) {
    if (IsOneGroup(value)) [[likely]] {
      const int64_t digits = CountDigits(static_cast<uint64_t>(Magnitude(value.coefficient())));
      return 1 + IntegerKey::Size(digits - value.scale) + kGroupBytes;
    }
    if (!value.is_finite() || value.is_zero()) return 1;
    const CoefficientDigits digits(value);
    const size_t groups = (digits.significant().size() + kGroupDigits - 1) / kGroupDigits;
    return 1 + IntegerKey::Size(std::ssize(digits.view()) - value.scale) + groups * kGroupBytes;
  }

  static char* WriteGroup(uint64_t leading_digits, size_t count, bool more, char* out) {
    const auto group = leading_digits * static_cast<uint64_t>(kPowersOfTen[kGroupDigits - count]);
    StoreBigEndian<uint64_t>(2 * group + (more ? 1 : 0), out);
    return out + kGroupBytes;
  }

  static char* WriteMagnitude(const Numeric& value, char* out) {
    if (IsOneGroup(value)) [[likely]] {
      const auto magnitude = static_cast<uint64_t>(Magnitude(value.coefficient()));
      const int64_t digits = CountDigits(magnitude);
      out = IntegerKey::Write(digits - value.scale, out);
      return WriteGroup(magnitude, static_cast<size_t>(digits), false, out);
    }
    const CoefficientDigits digits(value);
    out = IntegerKey::Write(std::ssize(digits.view()) - value.scale, out);
    for (std::string_view rest = digits.significant(); !rest.empty();) {
      const std::string_view group = rest.substr(0, kGroupDigits);
      rest.remove_prefix(group.size());
      uint64_t number = 0;
      for (const char digit : group) number = number * 10 + static_cast<uint64_t>(digit - '0');
      out = WriteGroup(number, group.size(), !rest.empty(), out);
    }
    return out;
  }

  static char* Write(const Numeric& value, char* out) {
    const NumericClass numeric_class = Classify(value);
    *out++ = static_cast<char>(numeric_class);
    if (!value.is_finite() || value.is_zero()) return out;
    char* end = WriteMagnitude(value, out);
    if (numeric_class == NumericClass::kNegative) Invert(out, end);
    return end;
  }

  // Gives the value the least scale that holds it.
  static Numeric ReadMagnitude(const char*& in, bool negative, Arena& arena) {
    const uint64_t mask = negative ? ~uint64_t{0} : 0;
    int64_t scale = -IntegerKey::ReadMasked(in, static_cast<uint8_t>(mask));
    std::string earlier_digits;
    while (true) {
      const uint64_t word = ReadBigEndian(in) ^ mask;
      in += kGroupBytes;
      uint64_t group = word / 2;
      size_t count = kGroupDigits;
      const bool last = word % 2 == 0;
      for (; last && group % 10 == 0; group /= 10) --count;
      scale += static_cast<int64_t>(count);
      if (last && earlier_digits.empty()) {
        const Int128 magnitude = group;
        return Numeric::FromInt128(negative ? -magnitude : magnitude, static_cast<int32_t>(scale),
                                   arena);
      }

      const std::string digits = std::to_string(group);
      earlier_digits.append(count - digits.size(), '0').append(digits);
      if (last) return Numeric::FromDigits(negative, earlier_digits, scale, arena);
    }
  }

  static Numeric Read(const char*& in, int32_t modifier, Arena& arena) {
    const auto numeric_class = static_cast<NumericClass>(*in++);
    if (numeric_class == NumericClass::kNaN) return Numeric::NaN();
    if (numeric_class == NumericClass::kInfinity) return Numeric::Infinity();
    if (numeric_class == NumericClass::kMinusInfinity) return Numeric::Infinity(/*negative=*/true);

    Numeric value = {};
    if (numeric_class != NumericClass::kZero)
      value = ReadMagnitude(in, numeric_class == NumericClass::kNegative, arena);
    if (modifier < 0 || NumericScale(modifier) <= value.scale) return value;
    return Round(value, NumericScale(modifier), arena);
  }
};

}  // namespace freshet
