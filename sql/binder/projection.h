// A query whose last projection is not yet part of its plan. An output that is a quoted literal,
// NULL or an untyped parameter is still unknown here, so that UNION or INSERT can give it a type.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/ast/expr.h"
#include "sql/binder/bound_statement.h"
#include "sql/binder/coercion.h"

namespace freshet {

struct Projection {
  Plan input;
  std::vector<Located> outputs;  // Over `input`. Those past the last name only serve ORDER BY.
  std::vector<std::string> names;
  std::vector<ColumnOrigin> origins;  // As in BoundQuery.
};

// Gives the columns of `input` as they are. Errors about them point at `position`.
Projection ProjectAll(Plan input, std::vector<std::string> names, size_t position);

std::vector<Expr*> OutputExpressions(Projection& projection);

// Puts the outputs into the plan, with text for those that are unknown.
BoundQuery Close(Projection projection, Parameters& parameters);

// The output that an item of ORDER BY or GROUP BY means by its name or its number; nothing if the
// item is some other expression.
std::optional<size_t> FindOutput(const ast::Expr& item, const Projection& projection,
                                 std::string_view clause);

void CheckOutputCount(size_t count);

}  // namespace freshet
