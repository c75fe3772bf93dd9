// Measures a subquery, so that the depth limit of the expression around it covers what it holds.
#pragma once

#include <cstdint>

#include "sql/ast/query.h"

namespace freshet {

// The levels of queries, joins and expressions on the longest path down from `query`.
uint32_t HeightOf(const ast::Query& query);

}  // namespace freshet
