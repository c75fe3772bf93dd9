// The statement that would create an object again, as SHOW CREATE gives it.
#pragma once

#include <string>

#include "sql/catalog/catalog.h"

namespace freshet {

// It leaves out the owner, grants and comments, and has "<redacted>" for each secret option.
// `relation` is of a kind that lives in a schema, or is a schema.
std::string CreateStatementOf(const Relation& relation, const Catalog& catalog);

}  // namespace freshet
