// Where a dialect's queries differ from PostgreSQL's, above the level of expressions.
#pragma once

#include "sql/ast/dialect.h"

namespace freshet {

struct BindContext;

struct QueryRules {
  SqlDialect syntax = SqlDialect::kPostgres;

  // An output that is no plain column is EXPR$n, and a name that repeats gains a number: id, id0.
  bool numbers_outputs = false;
  bool has_paths_into_rows = false;  // a.b.c and a.b.* need no parentheses.
  bool groups_by_constants = false;  // GROUP BY 'x' is no error.
  bool total_needs_input = false;    // A grand total that is kept up to date has no row for none.
  bool ranks_ties_by_arrival = false;
  bool unnests_collections = false;  // As unnest_collection.h says.
};

const QueryRules& RulesOf(const BindContext& context);

}  // namespace freshet
