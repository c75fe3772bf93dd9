#include "sql/types/big_integer.h"

#include <boost/multiprecision/cpp_int.hpp>

namespace freshet {
namespace {

using Binary = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

Binary ToBinary(const BigInteger& value) {
  // Boost would read a leading zero as the mark of octal.
  const size_t first = value.digits.find_first_not_of('0');
  if (first == std::string::npos) return 0;
  const Binary magnitude(value.digits.c_str() + first);
  return value.negative ? -magnitude : magnitude;
}

BigInteger ToDecimal(const Binary& value) {
  BigInteger decimal = {.negative = value.sign() < 0, .digits = value.str()};
  if (decimal.negative) decimal.digits.erase(0, 1);
  return decimal;
}

}  // namespace

BigInteger BigSum(const BigInteger& left, const BigInteger& right) {
  return ToDecimal(ToBinary(left) + ToBinary(right));
}

BigInteger BigProduct(const BigInteger& left, const BigInteger& right) {
  return ToDecimal(ToBinary(left) * ToBinary(right));
}

BigInteger BigQuotient(const BigInteger& dividend, const BigInteger& divisor) {
  return ToDecimal(ToBinary(dividend) / ToBinary(divisor));
}

BigInteger BigRemainder(const BigInteger& dividend, const BigInteger& divisor) {
  return ToDecimal(ToBinary(dividend) % ToBinary(divisor));
}

}  // namespace freshet
