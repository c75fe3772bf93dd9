// A scalar function or operator, and the way its kernel is called.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sql/types/column.h"
#include "sql/types/row_errors.h"

namespace freshet {

// In rising order, so that an expression's volatility is the maximum of its calls'.
enum class Volatility : uint8_t {
  kImmutable,  // Depends only on its arguments. The session's time zone is always UTC.
  kStable,     // Fixed within a statement, like now().
  kVolatile,   // May differ for every row, like random().
};

// A value for each row, or one value that stands for all of them.
struct Operand {
  size_t RowOf(size_t row) const { return is_constant ? 0 : row; }
  bool IsNull(size_t row) const { return column.IsNull(RowOf(row)); }

  Column column;
  bool is_constant = false;
};

struct KernelCall {
  std::span<const Operand> args;
  size_t rows = 0;
  Type result;
  TimestampTz transaction_start{};
  RowErrors* errors = nullptr;
};

// Gives a column of `call.rows` rows. Each row's outcome depends on that row's arguments alone.
using Kernel = Column (*)(const KernelCall& call);

// The registry owns every one, so their addresses identify them.
struct ScalarFunction {
  std::string name;  // Lower case. An operator's is its symbol: "+", "<>", "||", "~~", "not".
  std::vector<TypeId> parameters;
  TypeId result = TypeId::kUnknown;
  Volatility volatility = Volatility::kImmutable;
  bool can_fail = true;   // Some arguments raise an error.
  bool is_strict = true;  // Any NULL argument gives NULL.
  Kernel kernel = nullptr;
};

}  // namespace freshet
