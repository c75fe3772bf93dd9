// How definitions depend on roles and databases. These ties cross databases and may form cycles, so
// `depends_on` does not hold them.
#pragma once

#include <span>

#include "sql/catalog/catalog.h"

namespace freshet {

// Throws 2BP01, with a list, if the role owns anything or appears in a grant.
void CheckRoleIsUnused(const Catalog& catalog, const Relation& role);

// For a commit, which has turned `before` into `after`. Throws if another transaction has meanwhile
// dropped a role or database that these changes use, or used one that they drop.
void CheckSharedDependencies(const Catalog& before, const Catalog& after,
                             std::span<const CatalogChange> changes);

}  // namespace freshet
