// Checks the parameters that tune PostgreSQL's heaps and btrees. They are kept for the catalogs to
// show, and change nothing. Our own have an effect: retain_history, retention and state_ttl.
#pragma once

#include <span>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/catalog/relation.h"

namespace freshet {

// Throws 22023 for a name or a value that PostgreSQL would refuse.
void SetStorageParameters(Relation& relation, std::span<const ast::Option> options);

// Sets our own from the WITH clause of a relation that has a connector. Gives the rest.
std::vector<ast::ConnectorOption> TakeRetention(Relation& relation,
                                                std::vector<ast::ConnectorOption> options);

void AlterStorage(Relation& relation, const ast::AlterStorage& change);

}  // namespace freshet
