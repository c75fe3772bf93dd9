// Reads a source whose messages describe changes as the rows that those leave.
#pragma once

#include "sql/catalog/relation.h"

namespace freshet {

// `rows` has all the columns of `relation`, and is given back as it is for any other relation.
Plan ApplyDescribedChanges(Plan rows, const Relation& relation);

}  // namespace freshet
