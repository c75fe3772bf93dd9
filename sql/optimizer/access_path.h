// The ways in which a Scan can find its rows: by the relation's own key, or by that of an index.
#pragma once

#include <optional>
#include <vector>

#include "sql/catalog/catalog.h"
#include "sql/optimizer/terms.h"

namespace freshet {

struct AccessPath {
  struct Part {
    Expr value;  // Over the relation's columns, not the scan's.
    SortOrder order;
    bool may_be_null = true;
  };

  RelationPtr index;  // Null for the relation's own key.
  std::vector<Part> key;
  bool is_unique = false;  // All of `key` then names at most one row.
};

// The relation's own comes first. `terms` are over the scan's columns and hold for every row that
// is wanted, which may allow a partial index.
std::vector<AccessPath> AccessPathsOf(const Scan& scan, const Terms& terms, const Catalog* catalog);

// Whether `expr`, which is over the scan's columns, compares and sorts as that part of a key does.
bool IsKeyPart(const Expr& expr, const Scan& scan, const AccessPath::Part& part);

// Has the scan fetch the rows whose keys the index gives. The relation is kKeyed.
void FetchThrough(const Relation& index, Scan& scan);

// Has the scan read the index in place of the relation, if that holds all the columns it gives.
bool ReadInstead(const Relation& index, Scan& scan);

}  // namespace freshet
