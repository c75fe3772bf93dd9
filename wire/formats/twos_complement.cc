#include "wire/formats/twos_complement.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// Enough for any numeric: a byte holds more than two digits.
constexpr size_t kMaxUnscaledBytes = (kMaxNumericIntegerDigits + kMaxNumericScale) / 2;

std::string DigitsOfMagnitude(std::string_view bytes, bool negative) {
  constexpr uint32_t kLimbBase = 1'000'000'000;
  std::vector<uint32_t> limbs;  // The least significant first.
  const auto multiply_and_add = [&](uint64_t factor, uint64_t carry) {
    for (uint32_t& limb : limbs) {
      carry += limb * factor;
      limb = static_cast<uint32_t>(carry % kLimbBase);
      carry /= kLimbBase;
    }
    if (carry != 0) limbs.push_back(static_cast<uint32_t>(carry));
  };
  for (const char byte : bytes)
    multiply_and_add(256, static_cast<uint8_t>(negative ? ~byte : byte));
  if (negative) multiply_and_add(1, 1);

  std::string digits;
  for (size_t i = limbs.size(); i-- > 0;) digits += fmt::format("{:09}", limbs[i]);
  return digits;
}

}  // namespace

Numeric NumericFromTwosComplement(std::string_view bytes, int32_t scale, Arena& arena) {
  if (bytes.empty()) throw SqlError(SqlState::kDataException, "a decimal has no bytes");
  if (bytes.size() > kMaxUnscaledBytes)
    throw SqlError(SqlState::kNumericValueOutOfRange, "value overflows numeric format");
  const bool negative = static_cast<signed char>(bytes[0]) < 0;
  if (bytes.size() > sizeof(Int128) || scale < 0 || scale > kMaxNumericScale)
    return Numeric::FromDigits(negative, DigitsOfMagnitude(bytes, negative), scale, arena);

  UInt128 bits = negative ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return Numeric::FromInt128(static_cast<Int128>(bits), scale, arena);
}

}  // namespace freshet
