// Runs expressions a column at a time. These keep no state, so any number of threads may share an
// expression. An argument runs only on the rows that pass its guards.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/types/batch.h"
#include "sql/types/row_errors.h"

namespace freshet {

class Environment;

// What a statement's expressions see beside their rows. Those of a view need none of it.
struct EvalContext {
  std::span<const Value> parameters;
  TimestampTz transaction_start{};
  Environment* environment = nullptr;

  // Receives the failures that Form::kOrNull turns into NULL, perhaps several for a row. Those
  // that only say that an operand is NULL (22004) are left out.
  RowErrors* forgiven = nullptr;
};

// One column for each expression. A row that fails in one is not run by the later ones.
std::vector<Column> Evaluate(std::span<const Expr> exprs, const Batch& input,
                             const EvalContext& context, RowErrors* errors = nullptr);

// The rows, ascending, for which `predicate` is true. Under a top-level AND, a later term runs
// only on rows for which the earlier ones were true.
std::vector<uint32_t> SelectRows(const Expr& predicate, const Batch& input,
                                 const EvalContext& context, RowErrors* errors = nullptr);

// Of an expression that reads no column.
Value EvaluateConstant(const Expr& expr, const EvalContext& context);

}  // namespace freshet
