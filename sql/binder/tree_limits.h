// How large and how deep a bound tree may be. The parser bounds what is written, but views, WITH
// queries and operands that are used twice multiply it.
#pragma once

#include <cstddef>

#include "sql/plan/plan.h"

namespace freshet {

inline constexpr size_t kMaxColumns = 1600;  // Of a relation, a select list or a grouping.
inline constexpr size_t kMaxCommonTables = 1000;
inline constexpr size_t kMaxPlanNodes = 20'000;
inline constexpr size_t kMaxPlanDepth = 1000;

// Of the expressions along a path through the plan, were each substituted into the next.
inline constexpr size_t kMaxInlinedDepth = 2000;

// Expression nodes and plan columns that a statement gives rise to without spelling them.
inline constexpr size_t kMaxExpansion = 1'000'000;

// Throws 54001 if a pass over the plan might exhaust the stack.
void CheckPlanLimits(const Plan& plan);

// Counts toward kMaxExpansion, and throws 54001 before that is passed.
class ExpansionBudget {
 public:
  void Spend(size_t nodes);
  Expr Copy(const Expr& expr);
  Plan Copy(const Plan& plan);

 private:
  size_t spent_ = 0;
};

}  // namespace freshet
