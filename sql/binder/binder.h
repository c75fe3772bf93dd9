// Resolves a statement's names and types, as PostgreSQL does. It reads no rows and changes nothing.
#pragma once

#include <set>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/binder/bound_statement.h"
#include "sql/catalog/catalog.h"

namespace freshet {

class Dialect;

// What a statement names, which its plans no longer show once views are expanded in them.
struct RelationUses {
  std::set<RelationId> read;
  std::set<RelationId> columns_read_from;  // Tells whether a write also reads its table.
};

// For a statement without parameters, as in a simple query: $1 is an error. `dialect` is the one
// that the statement is written in, and null for PostgreSQL's.
BoundStatement Bind(const ast::Statement& statement, const Catalog& catalog,
                    RelationUses* uses = nullptr, const Dialect* dialect = nullptr);

// `parameter_types` holds what the client declared. A parameter that is unknown there, or beyond
// its end, takes its type from its place, or else text; on return every one is typed.
BoundStatement Bind(const ast::Statement& statement, const Catalog& catalog,
                    std::vector<Type>& parameter_types, RelationUses* uses = nullptr,
                    const Dialect* dialect = nullptr);

}  // namespace freshet
