// What the two ways of decorrelating a subquery share. A subquery is a function of its arguments,
// which it reads as OuterColumns. Those of a subquery inside it are gone by the time it is planned.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sql/binder/tree_limits.h"
#include "sql/plan/plan.h"

namespace freshet {

// The subquery's rows, for any arguments, are `outputs` of the rows of `plan` that pass `terms`.
// Only those two read OuterColumns.
struct Decorrelated {
  Plan plan;
  std::vector<Expr> outputs;
  std::vector<Expr> terms;
};

// Whether an Aggregate without keys at the top of a subquery must give its row if it has no input.
enum class EmptyGroup : uint8_t { kKeep, kMayOmit };

// `result` is that of `call`, or NULL where the empty group was left out.
Expr OrEmptyGroup(const AggregateCall& call, Expr result);

bool HasOuterColumns(const Expr& expr);
bool NodeHasOuterColumns(const Plan& plan);
bool IsCorrelated(const Plan& plan);

// One for each index that the plan reads, in ascending order.
std::vector<Expr> OuterColumnsRead(const Plan& plan);
uint32_t OuterIndex(const Expr& outer_column);

// OuterColumn i becomes a copy of values[i].
Expr SubstituteOuterColumns(Expr expr, std::span<const Expr> values);
void SubstituteOuterColumns(Plan& plan, std::span<const Expr> values);

// As CanFail, but of what is left once constants are folded.
bool MayFail(const Expr& expr);
bool NodeMayFail(const Plan& plan);
bool MayFail(const Plan& plan);

// As MayFail, but +, - and * are taken to succeed.
bool MayFailBesidesOverflow(const Expr& expr);
bool MayFailBesidesOverflow(const Plan& plan);

// Behind a guard such a term could not be a key, and its join would pair every row with every
// other.
bool MayBeJoinKey(const Expr& term);

// A subquery runs its conditions only on the rows that its correlation picks. So this ties each
// term that can fail to the correlated ones, which keeps the optimizer from moving it beneath them.
std::vector<Expr> GuardFailingTerms(std::vector<Expr> terms, ExpansionBudget& expansion);

// Of "=" and IS NOT DISTINCT FROM.
bool IsEqualityTerm(const Expr& term);

}  // namespace freshet
