// Maintains WITH RECURSIVE by deleting and deriving again.
//
// Rule:  each row counts its derivations: those from the first input, and those that the step makes
//        of rows that are shown to it. A count alone proves nothing, since rows in a cycle derive
//        each other. So a row that loses any derivation is hidden from the step, which may cost
//        others theirs. When that has run its course, the counts that are left are well founded,
//        and rows are shown again, round by round. The output gets only the net change.
// State: row -> the count of each of its written forms, and what is shown.
// Cost:  the rows that can be derived from a changed one, which must fit in memory.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "sql/dataflow/operator.h"
#include "sql/plan/plan.h"

namespace freshet {

inline constexpr size_t kMaxRecursionRounds = 100'000;  // In one step of a view.

// The operators that run a Fixpoint's second input. They push their output back into it.
struct RecursiveStep {
  Outlet input;
  std::function<void()> finish;
};

// `plan` is a Fixpoint, and outlives the operator.
std::unique_ptr<Operator> MakeFixpointOperator(const Plan& plan, const JobContext& context,
                                               RecursiveStep step, Outlet outlet);

}  // namespace freshet
