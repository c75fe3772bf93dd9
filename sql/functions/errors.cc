#include "sql/functions/errors.h"

#include <string>

#include "sql/types/sql_error.h"

namespace freshet {

void ThrowDivisionByZero() { throw SqlError(SqlState::kDivisionByZero, "division by zero"); }

void ThrowIntegerOutOfRange(std::string_view type_name) {
  throw SqlError(SqlState::kNumericValueOutOfRange, std::string(type_name) + " out of range");
}

void ThrowFloatOverflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value out of range: overflow");
}

void ThrowFloatUnderflow() {
  throw SqlError(SqlState::kNumericValueOutOfRange, "value out of range: underflow");
}

void ThrowNegativeRoot() {
  throw SqlError(SqlState::kInvalidArgumentForPower,
                 "cannot take square root of a negative number");
}

void ThrowZeroToNegativePower() {
  throw SqlError(SqlState::kInvalidArgumentForPower,
                 "zero raised to a negative power is undefined");
}

void ThrowComplexPower() {
  throw SqlError(SqlState::kInvalidArgumentForPower,
                 "a negative number raised to a non-integer power yields a complex result");
}

void ThrowBadLogarithm(bool is_zero) {
  throw SqlError(
      SqlState::kInvalidArgumentForLogarithm,
      is_zero ? "cannot take logarithm of zero" : "cannot take logarithm of a negative number");
}

void ThrowNegativeSubstringLength() {
  throw SqlError(SqlState::kSubstringError, "negative substring length not allowed");
}

void ThrowLongEscape() {
  throw SqlError(SqlState::kInvalidEscapeSequence, "invalid escape string")
      .WithHint("Escape string must be empty or one character.");
}

void ThrowTimestampOutOfRange() {
  throw SqlError(SqlState::kDatetimeFieldOverflow, "timestamp out of range");
}

void ThrowIntervalOutOfRange() {
  throw SqlError(SqlState::kDatetimeFieldOverflow, "interval out of range");
}

}  // namespace freshet
