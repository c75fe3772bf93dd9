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
// In no catalog. The plans of RETURNING and ON CONFLICT scan it for the rows that are being
// written.
inline constexpr RelationId kWrittenRelation{4};

struct AddRelation {
  RelationPtr relation;
};
struct RemoveRelation {
  RelationId id;
};
// Both have one id.
struct ReplaceRelation {
  RelationPtr before;
  RelationPtr after;
};
using CatalogChange = std::variant<AddRelation, RemoveRelation, ReplaceRelation>;

class Catalog {
 public:
  Catalog();  // Holds the built-in relations.

  RelationPtr Find(RelationId id) const;  // Null if there is none.
  RelationPtr Find(std::string_view schema, std::string_view name) const;

  bool HasSchema(std::string_view name) const;  // The built-in ones count.

  // Where a name without a schema is looked for. A session that sets it works on a copy.
  const std::vector<std::string>& search_path() const { return search_path_; }
  void set_search_path(std::vector<std::string> schemas) { search_path_ = std::move(schemas); }

  std::vector<RelationPtr> IndexesOf(RelationId parent) const;  // By id.

  // By id, which puts each relation after those it depends on.
  const std::map<RelationId, RelationPtr>& relations() const { return by_id_; }

  // All that depends on `id`, directly or not, in an order in which it can be dropped.
  std::vector<RelationPtr> Dependents(RelationId id) const;

  // Throws, and changes nothing, if the name is taken, a dependency or the relation is gone or has
  // changed, or something still depends on it. A commit runs this again on the newest catalog.
  void Apply(const CatalogChange& change);

 private:
  void Add(const RelationPtr& relation);
  void Remove(RelationId id);
  void Replace(const ReplaceRelation& change);
  void CheckNameIsFree(const Relation& relation) const;

  std::map<RelationId, RelationPtr> by_id_;
  std::map<std::pair<std::string, std::string>, RelationId> by_name_;
  std::multimap<RelationId, RelationId> indexes_;  // By parent.
  std::vector<std::string> search_path_ = {"public"};
};
using CatalogPtr = std::shared_ptr<const Catalog>;

}  // namespace freshet
