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

}  // namespace freshet
