// The pattern and conditions of a MATCH_RECOGNIZE, as an automaton with registers.
//
// A partial match keeps no rows. It has a register for each *term*: a value of the rows that it has
// taken, such as LAST(a.price, 1) or a sum, which a condition or a measure reads.
//
// Expressions "of the row" read the node's arguments, then the row's number in its partition, and
// then the lags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/expr/expr.h"
#include "sql/functions/aggregate.h"

namespace freshet {

using VariableSet = uint64_t;  // Bit i stands for variable i.
inline constexpr size_t kMaxPatternVariables = 64;

inline VariableSet OnlyVariable(size_t variable) { return VariableSet{1} << variable; }

// Takes a row that meets the condition of `variable`, and none of those of `unless`.
struct PatternEdge {
  uint32_t variable = 0;
  uint32_t target = 0;
  VariableSet unless = 0;
};

struct PatternState {
  std::vector<PatternEdge> edges;  // The preferred one first.
  bool accepts = false;            // The match ends here if no edge leads to a longer one.
};

// The numbers of these enums are stored: add, never renumber.
enum class TermKind : uint8_t { kFirst = 0, kLast = 1, kAggregate = 2 };
enum class AfterMatch : uint8_t { kToNextRow = 0, kPastLastRow = 1, kToFirst = 2, kToLast = 3 };

struct PatternTerm {
  bool operator==(const PatternTerm&) const = default;

  TermKind kind = TermKind::kLast;
  uint32_t offset = 0;  // From the first or the last value.
  AggregateKind aggregate = AggregateKind::kCountRows;
  Type argument;
  Type result;
};

// What a row gives to a term. Both are of the row.
struct TermUpdate {
  uint32_t term = 0;
  Expr value;
  std::optional<Expr> filter;
};

struct PatternVariable {
  std::string name;
  Expr row_condition;
  std::optional<Expr> condition;  // The rest of it: of the terms, once they have the row.
  std::vector<TermUpdate> updates;
};

inline std::vector<Expr*> RowExpressionsOf(PatternVariable& variable) {
  std::vector<Expr*> exprs = {&variable.row_condition};
  for (TermUpdate& update : variable.updates) {
    exprs.push_back(&update.value);
    if (update.filter) exprs.push_back(&*update.filter);
  }
  return exprs;
}

// An argument's value `offset` rows earlier in the partition, or NULL.
struct PatternLag {
  bool operator==(const PatternLag&) const = default;

  uint32_t argument = 0;
  uint32_t offset = 0;
};

struct PatternProgram {
  std::vector<PatternState> states;  // A match starts at the first, which does not accept.
  std::vector<PatternVariable> variables;
  std::vector<PatternTerm> terms;
  uint32_t condition_terms = 0;   // Conditions read only the first so many.
  std::vector<uint32_t> outputs;  // Terms.

  std::vector<PatternLag> lags;
  uint32_t rows_before_match = 0;  // How far before a match's first row the lags can reach.

  std::optional<int64_t> within;  // A match spans less than this many microseconds.
  AfterMatch after_match = AfterMatch::kToNextRow;
  VariableSet skip_to = 0;  // With kToFirst and kToLast.

  // Of the matches with one first row, the one that ends first wins, and not the preferred one.
  bool shortest_wins = false;
};

}  // namespace freshet
