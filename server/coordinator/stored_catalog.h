// The definitions in the store. One that has the id of a built-in object takes its place.
#pragma once

#include <set>

#include "sql/catalog/dependencies.h"
#include "storage/store/store.h"

namespace freshet {

// Gives them in an order in which they can be added to `catalog`, and takes from that the built-in
// objects that were altered or dropped.
std::set<RelationPtr, DependencyOrder> ReadDefinitions(const storage::Store& store,
                                                       Catalog& catalog);

void StageDefinitionRemoval(storage::Store& store, RelationId id);

}  // namespace freshet
