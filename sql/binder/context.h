// What the parts of the binder share while they bind one statement.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "sql/binder/bound_statement.h"
#include "sql/binder/parameters.h"
#include "sql/binder/tree_limits.h"
#include "sql/catalog/catalog.h"

namespace freshet {

// A query of a WITH clause. Each use gets a copy of its plan.
struct CommonTable {
  std::string name;
  BoundQuery query;
  size_t uses = 0;
};

struct BindContext {
  const Catalog& catalog;
  Parameters parameters;
  ExpansionBudget expansion;
  std::vector<CommonTable> common_tables;  // Those in reach, the innermost last.
  std::set<RelationId> relations_read;
};

}  // namespace freshet
