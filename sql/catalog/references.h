// Options that stand for a secret, a connection or a captured database.
#pragma once

#include "sql/catalog/catalog.h"

namespace freshet {

// The one entry of a secret's `sealed`.
inline constexpr const char* kSecretValue = "value";

// The relation as connectors take it: with no `references`, and in their place the options of its
// connections and the sealed values of its secrets. A captured table gets those of its source, and
// what was found for that.
RelationPtr WithReferences(const Relation& relation, const Catalog& catalog);

// Whether two such relations reach their upstream in the same way.
inline bool ConnectsAlike(const Relation& left, const Relation& right) {
  return left.options == right.options && left.sealed == right.sealed &&
         left.feed.generation == right.feed.generation;
}

}  // namespace freshet
