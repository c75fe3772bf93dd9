// Integers of any size, for the numerics whose arithmetic overflows 128 bits.
#pragma once

#include <string>

namespace freshet {

// In decimal, because everything but these four operations is simplest on digits.
struct BigInteger {
  bool negative = false;
  std::string digits;  // May have leading zeros, or be empty for 0.
};

BigInteger BigSum(const BigInteger& left, const BigInteger& right);
BigInteger BigProduct(const BigInteger& left, const BigInteger& right);

// As C++'s / and %. The divisor is not 0.
BigInteger BigQuotient(const BigInteger& dividend, const BigInteger& divisor);
BigInteger BigRemainder(const BigInteger& dividend, const BigInteger& divisor);

}  // namespace freshet
