// Finds the names of relations that a query reads, as to see how WITH RECURSIVE recurses.
#pragma once

#include <string_view>
#include <vector>

#include "sql/ast/query.h"

namespace freshet {

struct TableReference {
  const ast::QualifiedName* name;

  // What it stands within, if a recursive reference may not: "a subquery". Otherwise empty.
  std::string_view barrier;
};

// In the order written, less those that mean a query of a WITH clause inside `query`.
std::vector<TableReference> FindTableReferences(const ast::Query& query,
                                                bool with_qualified = false);

}  // namespace freshet
