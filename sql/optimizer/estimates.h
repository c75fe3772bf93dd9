// Guesses how many rows a plan gives. There are no statistics: only the size of each relation, and
// a fixed share for each kind of condition.
#pragma once

#include <cstddef>
#include <functional>

#include "sql/plan/plan.h"

namespace freshet {

// The bytes that a table or materialized view takes now.
using StoredBytes = std::function<size_t(RelationId)>;

struct Estimate {
  double rows = 0;
  double share = 1;  // Of the rows that there would be without its conditions.
};

// Without `stored_bytes`, and for any that is still small, relations count as equally large.
Estimate EstimateRows(const Plan& plan, const StoredBytes& stored_bytes);

double GuessRowCount(const Layout& layout, size_t stored_bytes);

// The share of rows that pass.
double Selectivity(const Expr& condition);

}  // namespace freshet
