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
#include "sql/types/output_style.h"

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

// All about a session that decides what its statements mean.
struct Viewpoint {
  RelationId database = kFirstDatabase;
  RelationId role = kFirstRole;                       // current_user
  std::vector<std::string> search_path = {"public"};  // For a name without a schema.
  std::string temporary_schema;                       // It need not exist yet.
  std::string time_zone;                              // Empty for UTC.
  OutputStyle style;
  RelationId session_role = kFirstRole;  // session_user

  bool operator==(const Viewpoint&) const = default;
};

// Cheap to copy: copies share their relations until one of them changes.
class Catalog {
 public:
  Catalog();  // Holds the built-in relations.

  const Viewpoint& viewpoint() const { return viewpoint_; }
  const std::vector<std::string>& search_path() const { return viewpoint_.search_path; }
  Catalog From(Viewpoint viewpoint) const;

  // These give null if there is none. A name is looked for in the viewpoint's database.
  RelationPtr Find(RelationId id) const;
  RelationPtr Find(std::string_view schema, std::string_view name) const;
  RelationPtr FindRole(std::string_view name) const;
  RelationPtr FindDatabase(std::string_view name) const;

  bool HasSchema(std::string_view name) const;  // The built-in ones count.

  // False for what belongs to another database than the viewpoint's.
  bool Shows(const Relation& relation) const {
    return relation.database == viewpoint_.database || relation.database == kEveryDatabase;
  }

  std::vector<RelationPtr> IndexesOf(RelationId parent) const;  // By id.

  // The tables with a foreign key that refers to `parent`, by id. It may be one of them.
  std::vector<RelationPtr> ReferrersOf(RelationId parent) const;

  // Those of every database, by id.
  const std::map<RelationId, RelationPtr>& relations() const;

  // Catalogs with one stamp have the same relations, whatever their viewpoints.
  uint64_t stamp() const;

  // All that depends on `id`, directly or not, in an order in which it can be dropped.
  std::vector<RelationPtr> Dependents(RelationId id) const;

  // Throws, and changes nothing, if the name is taken, a dependency or the relation is gone or has
  // changed, or something still depends on it. A commit runs this again on the newest catalog.
  void Apply(const CatalogChange& change);

 private:
  struct Contents;

  Contents& Change();
  void Add(const RelationPtr& relation);
  void Remove(RelationId id);
  void Replace(const ReplaceRelation& change);
  void CheckNameIsFree(const Relation& relation) const;

  std::shared_ptr<Contents> contents_;
  Viewpoint viewpoint_;
};
using CatalogPtr = std::shared_ptr<const Catalog>;

}  // namespace freshet
