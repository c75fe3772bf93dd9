#include "wire/formats/twos_complement.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// No numeric has a longer coefficient, and converting one takes time by the square of its length.
constexpr size_t kMaxCoefficientBytes = 61'232;

constexpr uint64_t kDecimalLimb = 1'000'000'000;
constexpr size_t kDecimalLimbDigits = 9;

bool HasSignBit(char byte) { return static_cast<signed char>(byte) < 0; }

// Without the leading bytes that only repeat the sign.
std::string_view WithoutSignPadding(std::string_view bytes) {
  while (bytes.size() > 1 && bytes[0] == (HasSignBit(bytes[1]) ? '\xff' : '\0'))
    bytes.remove_prefix(1);
  return bytes;
}

void NegateBytes(std::string& bytes) {
  bool carry = true;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
    *byte = static_cast<char>(~*byte + int{carry});
    carry = carry && *byte == 0;
  }
}

// The least significant limb is the first.
template <uint64_t kBase>
void MultiplyAndAdd(std::vector<uint32_t>& limbs, uint64_t factor, uint64_t carry) {
  for (uint32_t& limb : limbs) {
    carry += limb * factor;
    limb = static_cast<uint32_t>(carry % kBase);
    carry /= kBase;
  }
  for (; carry > 0; carry /= kBase) limbs.push_back(static_cast<uint32_t>(carry % kBase));
}

std::string DigitsOfMagnitude(std::string_view bytes) {
  std::vector<uint32_t> limbs;
  for (size_t start = 0; start < bytes.size(); start += sizeof(uint32_t)) {
    const std::string_view group = bytes.substr(start, sizeof(uint32_t));
    uint64_t word = 0;
    for (const char byte : group) word = word << 8 | static_cast<uint8_t>(byte);
    MultiplyAndAdd<kDecimalLimb>(limbs, uint64_t{1} << (8 * group.size()), word);
  }
  std::string digits;
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb)
    fmt::format_to(std::back_inserter(digits), "{:09}", *limb);
  return digits;
}

// A zero byte leads, to take the sign.
std::string MagnitudeOfDigits(std::string_view digits) {
  std::vector<uint32_t> limbs;
  for (size_t start = 0; start < digits.size(); start += kDecimalLimbDigits) {
    const std::string_view group = digits.substr(start, kDecimalLimbDigits);
    uint64_t word = 0;
    for (const char digit : group) word = word * 10 + static_cast<uint64_t>(digit - '0');
    const auto factor = static_cast<uint64_t>(kPowersOfTen[group.size()]);
    MultiplyAndAdd<uint64_t{1} << 32>(limbs, factor, word);
  }
  std::string bytes(1, '\0');
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(*limb >> shift);
  }
  return bytes;
}

}  // namespace

Numeric NumericFromTwosComplement(std::string_view bytes, int32_t scale, Arena& arena) {
  if (bytes.empty()) throw SqlError(SqlState::kDataException, "a decimal has no bytes");
  if (bytes.size() > sizeof(Int128)) bytes = WithoutSignPadding(bytes);
  const bool negative = HasSignBit(bytes[0]);
  if (bytes.size() <= sizeof(Int128) && scale >= 0 && scale <= kMaxNumericScale) {
    UInt128 bits = negative ? ~UInt128{0} : 0;
    for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
    return Numeric::FromInt128(static_cast<Int128>(bits), scale, arena);
  }

  if (bytes.size() > kMaxCoefficientBytes)
    throw SqlError(SqlState::kNumericValueOutOfRange, "value overflows numeric format");
  std::string magnitude(bytes);
  if (negative) NegateBytes(magnitude);
  return Numeric::FromDigits(negative, DigitsOfMagnitude(magnitude), scale, arena);
}

void AppendTwosComplement(const Numeric& value, std::string& out) {
  if (value.is_small()) {
    char bytes[sizeof(Int128)];
    auto bits = static_cast<UInt128>(value.coefficient());
    for (size_t i = sizeof bytes; i-- > 0; bits >>= 8) bytes[i] = static_cast<char>(bits);
    out += WithoutSignPadding({bytes, sizeof bytes});
    return;
  }
  std::string bytes = MagnitudeOfDigits(value.large_digits());
  if (value.sign() < 0) NegateBytes(bytes);
  out += WithoutSignPadding(bytes);
}

}  // namespace freshet
