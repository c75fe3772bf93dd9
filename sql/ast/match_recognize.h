// t MATCH_RECOGNIZE (...) in FROM.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/ast/query.h"

namespace freshet::ast {

// What PATTERN holds: a regular expression over rows.
struct RowPattern {
  enum class Kind : uint8_t { kVariable, kSequence, kAlternatives, kRepetition };

  Kind kind = Kind::kVariable;
  Name variable;
  std::vector<RowPattern> parts;  // A repetition has one.
  uint32_t least = 1;
  std::optional<uint32_t> most;
  bool is_reluctant = false;
};

// A measure, or the definition of a variable.
struct NamedExpr {
  Name name;
  Expr expr;
};

struct PatternSubset {
  Name name;
  std::vector<Name> variables;
};

struct MatchRecognize {
  enum class Skip : uint8_t { kToNextRow, kPastLastRow, kToFirst, kToLast };

  FromItem input;
  std::vector<Expr> partition_by;
  std::vector<OrderItem> order_by;  // Not empty.
  std::vector<NamedExpr> measures;
  Skip skip = Skip::kToNextRow;
  Name skip_variable;  // Of kToFirst and kToLast.
  RowPattern pattern;
  std::optional<Expr> within;
  std::vector<PatternSubset> subsets;
  std::vector<NamedExpr> definitions;
};

}  // namespace freshet::ast
