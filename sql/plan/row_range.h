// Evaluates LIMIT and OFFSET.
#pragma once

#include <cstdint>

#include "sql/expr/evaluate.h"
#include "sql/plan/plan.h"

namespace freshet {

// The rows that a Limit lets through, counted from 0.
struct RowRange {
  static constexpr uint64_t kNoEnd = UINT64_MAX;

  uint64_t first = 0;
  uint64_t end = kNoEnd;
};
RowRange EvaluateLimit(const Limit& limit, const EvalContext& context);

}  // namespace freshet
