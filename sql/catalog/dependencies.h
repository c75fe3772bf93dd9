// What a definition needs beside the relations that it names, and how messages speak of it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "sql/catalog/catalog.h"
#include "sql/types/sql_error.h"

namespace freshet {

// Puts each definition after all that it depends on. Ids alone do not, since a table can be given
// a column of a type that is younger than itself.
struct DependencyOrder {
  bool operator()(const RelationPtr& left, const RelationPtr& right) const;
};

// Adds to `depends_on` the relation's schema and the declared types that it uses, and removes the
// types that it no longer does.
void UpdateDependencies(Relation& relation, const Catalog& catalog);

// The definition that a change puts into the catalog, or null.
RelationPtr DefinedBy(const CatalogChange& change);

// The error for giving `relation` the name that `holder` has.
SqlError NameTaken(const Relation& relation, const Relation& holder);

// As in "materialized view sales.revenue". A name that is not a plain identifier gets quotes.
std::string Describe(const Relation& relation);

// Adds all that the views and indexes among `relations` depend on, directly or not.
std::set<RelationId> WithInputs(std::set<RelationId> relations, const Catalog& catalog);

}  // namespace freshet
