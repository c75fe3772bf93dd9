// What a table or a materialized view must be like to have a retention.
#pragma once

#include "sql/catalog/catalog.h"

namespace freshet {

// Old rows go without a change that says so, so nothing may count on their staying or being unique.
// Throws 0A000 if `relation`, or for an index its parent, has a retention and cannot.
void CheckRetention(const Relation& relation, const Catalog& catalog);

}  // namespace freshet
