// Turns what PATTERN holds into states, with one for each place where a row can be taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "sql/ast/match_recognize.h"
#include "sql/plan/pattern.h"

namespace freshet {

struct PatternAutomaton {
  std::vector<std::string> variables;
  std::vector<PatternState> states;
  std::vector<uint32_t> rows_before;  // By variable: the fewest rows before its first in a match.
  bool shortest_wins = false;
};

// With `as_flink`, a pattern that Flink takes settles its choices as Flink does.
PatternAutomaton CompilePattern(const ast::RowPattern& pattern, bool as_flink, size_t position);

}  // namespace freshet
