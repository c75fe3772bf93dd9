// The options that each type of connection may hold: where a server is, and how to log in.
#pragma once

#include "sql/catalog/relation.h"

namespace freshet {

// Throws for any other, and if the address is missing. A misspelt password must not be stored as
// an ordinary option. Connectors check the values, when they come to use them.
void CheckConnectionOptions(const Relation& connection);

}  // namespace freshet
