// Gives whatever a statement creates its database, its owner and its first grants.
#pragma once

#include "sql/binder/bound_statement.h"
#include "sql/catalog/catalog.h"

namespace freshet {

void AssignOwners(BoundStatement& statement, const Catalog& catalog);

}  // namespace freshet
