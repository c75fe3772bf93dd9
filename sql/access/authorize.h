// The check that every bound statement passes before it runs.
#pragma once

#include <optional>

#include "sql/binder/binder.h"
#include "sql/types/sql_error.h"

namespace freshet {

// Why the role of the catalog's viewpoint may not run it, if it may not. The answer depends on
// nothing else, so it lasts as long as the statement's plan does.
std::optional<SqlError> FindRefusal(const BoundStatement& statement, const RelationUses& uses,
                                    const Catalog& catalog);

// For LOCK TABLE, which is never bound. Throws 42501.
void RequireRightToLock(const Relation& relation, LockMode mode, const Catalog& catalog);

}  // namespace freshet
