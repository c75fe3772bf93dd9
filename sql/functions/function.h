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
  kImmutable,  // Depends only on its arguments and the time zone, which in a view is UTC.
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

class Environment;
struct ScalarFunction;

struct KernelCall {
  std::span<const Operand> args;
  size_t rows = 0;
  Type result;  // Never a pseudo-type.
  TimestampTz transaction_start{};
  Environment* environment = nullptr;  // Read it with EnvironmentOf (environment.h).
  RowErrors* errors = nullptr;
  const ScalarFunction* function = nullptr;
};

// Gives a column of `call.rows` rows. Each row's outcome depends on that row's arguments alone.
using Kernel = Column (*)(const KernelCall& call);

// The registry owns every one, so their addresses identify them.
struct ScalarFunction {
  // The parameter that takes the argument at `index`.
  Type ParameterAt(size_t index) const {
    return index < parameters.size() ? parameters[index] : parameters.back();
  }

  std::string name;  // Lower case. An operator's is its symbol: "+", "<>", "||", "~~", "not".

  // These may be pseudo-types, and a record or map without details stands for any. ResultType in
  // registry.h gives the type of a call.
  std::vector<Type> parameters;
  Type result;

  Volatility volatility = Volatility::kImmutable;
  bool can_fail = true;   // Some arguments raise an error.
  bool is_strict = true;  // Any NULL argument gives NULL.
  Kernel kernel = nullptr;

  bool is_variadic = false;  // The last parameter takes one or more arguments, each of its type.
  bool is_internal = false;  // It serves special syntax, and SQL cannot call it by name.

  // The result is an array of its rows, and NULL is no rows. Several columns are a record's fields.
  bool returns_set = false;
  std::string column_name;  // Of a set's only column in FROM, if it has a name of its own.

  std::vector<std::string> parameter_names;  // None, or one for each parameter.
  std::vector<std::string> defaults;  // Of the last parameters, as text. A call has them filled in.

  // For a result that the pseudo-types cannot describe.
  Type (*result_of)(std::span<const Type> args) = nullptr;
};

}  // namespace freshet
