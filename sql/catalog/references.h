// Options that stand for a secret, a connection or a captured database.
#pragma once

#include <set>
#include <string>

#include "sql/catalog/catalog.h"

namespace freshet {

// The one entry of a secret's `sealed`.
inline constexpr const char* kSecretValue = "value";

// The option of a connection that says what it leads to. Those who use it do not inherit this one.
inline constexpr const char* kConnectionType = "type";

inline bool IsSecretOrConnection(RelationKind kind) {
  return kind == RelationKind::kSecret || kind == RelationKind::kConnection;
}

// Of `options`, `sealed` and `references` together.
std::set<std::string> OptionNames(const Relation& relation);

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
