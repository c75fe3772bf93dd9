// PostgreSQL's errors that several families of array and JSON functions raise.
#pragma once

#include <string>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {

[[noreturn]] inline void ThrowWrongNumberOfSubscripts() {
  throw SqlError(SqlState::kArraySubscriptError, "wrong number of array subscripts");
}

[[noreturn]] inline void ThrowWrongJson(std::string message) {
  throw SqlError(SqlState::kInvalidParameterValue, std::move(message));
}

}  // namespace freshet
