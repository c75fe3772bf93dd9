// Turns a join's terms into its keys.
#pragma once

#include <vector>

#include "sql/optimizer/terms.h"
#include "sql/plan/plan.h"

namespace freshet {

// Two expressions, each over the columns of one input, that a match makes equal.
struct KeyPair {
  Expr left;
  Expr right;
  bool nulls_match = false;
};

// Whether `term` is `a = b` or `a IS NOT DISTINCT FROM b`, which keys can stand for.
bool IsKeyTerm(const Expr& term);

// Of a key term whose arguments are already over their own inputs' columns.
KeyPair MakeKeyPair(Expr term, bool is_swapped);

// Sets the join's keys. Those that must be computed are added to the end of their input's columns.
void ProvideKeys(std::vector<KeyPair> keys, Plan& left, Plan& right, Join& join);

}  // namespace freshet
