// Checks the parameters that tune PostgreSQL's heaps and btrees. They are kept for the catalogs to
// show, and change nothing.
#pragma once

#include <span>

#include "sql/ast/statement.h"
#include "sql/catalog/relation.h"

namespace freshet {

// Throws 22023 for a name or a value that PostgreSQL would refuse.
void SetStorageParameters(Relation& relation, std::span<const ast::Option> options);

void AlterStorage(Relation& relation, const ast::AlterStorage& change);

}  // namespace freshet
