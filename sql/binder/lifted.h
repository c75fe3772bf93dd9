// How a call that needs a plan node stands in an expression until its column exists: as a ColumnRef
// far past any real column, whose `args` are the expressions that the call needs from its row. So a
// rewrite that recurses into `args` reaches them, and equal calls compare equal.
//
// A SELECT replaces the kinds in the order of the enum. Subqueries go whenever a node is made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet {

enum class LiftedKind : uint8_t {
  kAggregate = 1,   // Of SelectCalls::aggregates, which holds its arguments: it has no `args`.
  kWindow = 2,      // Of SelectCalls::windows. `args` are its arguments, partition and order.
  kSet = 3,         // Always number 0. Its one argument gives the rows as an array.
  kSubquery = 4,    // Of BindContext::subqueries.
  kNavigation = 5,  // FIRST, LAST or PREV, which only PatternTerms makes and replaces.
};

Expr MakeLifted(LiftedKind kind, size_t number, Type type, std::vector<Expr> args = {});

// Of this node alone.
bool IsLifted(const Expr& expr);
std::optional<uint32_t> LiftedNumber(const Expr& expr, LiftedKind kind);

// The first node of that kind in the tree, or null.
const Expr* FindLifted(const Expr& expr, LiftedKind kind);

// As SubstituteColumns, but lifted calls stay.
Expr SubstituteInputColumns(Expr expr, std::span<const Expr> replacements);

}  // namespace freshet
