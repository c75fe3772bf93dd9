// The relations that exist at one moment. A catalog is a value: DDL copies it and changes the copy.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sql/catalog/relation.h"

namespace freshet {

// freshet.errors(relation text, position text, message text, record text, at timestamptz, count
// bigint)
inline constexpr RelationId kErrorsRelation{1};
// freshet.error_counts(relation text, count bigint)
inline constexpr RelationId kErrorCountsRelation{2};
// freshet.jobs(name text, status text, error text)
inline constexpr RelationId kJobsRelation{3};

struct AddRelation {
  RelationPtr relation;
};
struct RemoveRelation {
  RelationId id;
};
using CatalogChange = std::variant<AddRelation, RemoveRelation>;

class Catalog {
 public:
  Catalog();  // Holds the built-in relations.

  RelationPtr Find(RelationId id) const;  // Null if there is none.
  RelationPtr Find(std::string_view schema, std::string_view name) const;

  // By id, which puts each relation after those it depends on.
  const std::map<RelationId, RelationPtr>& relations() const { return by_id_; }

  // All that depends on `id`, directly or not, in an order in which it can be dropped.
  std::vector<RelationPtr> Dependents(RelationId id) const;

  // Throws, and changes nothing, if the name is taken, a dependency or the relation is gone, or
  // something still depends on it. A commit runs this again on the newest catalog.
  void Apply(const CatalogChange& change);

 private:
  void Add(const RelationPtr& relation);
  void Remove(RelationId id);

  std::map<RelationId, RelationPtr> by_id_;
  std::map<std::pair<std::string, std::string>, RelationId> by_name_;
};
using CatalogPtr = std::shared_ptr<const Catalog>;

}  // namespace freshet
