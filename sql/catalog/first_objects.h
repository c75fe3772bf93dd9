// The roles, databases and schemas that a new server has. Unlike system relations they can be
// altered, and some dropped; only then is anything stored about them.
#pragma once

#include <vector>

#include "sql/catalog/relation.h"

namespace freshet {

std::vector<RelationPtr> FirstObjects();

// As in PostgreSQL 15: all may use it, and only the database's owner may create in it.
Relation PublicSchema(RelationId id, RelationId database);

}  // namespace freshet
