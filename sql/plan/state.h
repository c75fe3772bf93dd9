// What the operators of a view keep, for EXPLAIN.
#pragma once

#include <string>

#include "sql/plan/plan.h"

namespace freshet {

// How the number of rows that a node gives, or keeps, can grow.
enum class Growth : uint8_t {
  kBounded,     // It has a limit that the query sets.
  kWithTables,  // It shrinks when rows are deleted from tables.
  kUnbounded,   // It follows a stream, which takes nothing back.
};

// Of the rows that `plan` gives, where `input` is the fastest growth among its inputs.
Growth OutputGrowth(const Plan& plan, Growth input);

// Empty for a node without state.
std::string DescribeState(const Plan& plan, Growth input);

}  // namespace freshet
