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

// The columns by which an Aggregate, Join, TopN or Window keeps each input. None for other nodes.
std::vector<std::vector<uint32_t>*> StateKeysOf(Plan& plan);
std::vector<const std::vector<uint32_t>*> StateKeysOf(const Plan& plan);

// Whether a key's rows leave a view when this node forgets the key. Those of a join, a DISTINCT and
// a key's first row stay, and may then come again.
bool ForgetsResults(const Plan& plan);

// Empty for a node without state.
std::string DescribeState(const Plan& plan, Growth input);

}  // namespace freshet
