// Lays out an index, and plans the job that keeps it.
//
// The key of an ordinary index is its declared columns and then its parent's key, which makes
// it unique. That of a unique index has the parent's key only where a declared column is NULL, and
// NULLs elsewhere. Two rows thus break the constraint exactly if they have one key, and checking it
// is a look-up, as for a primary key.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"

namespace freshet {

// `definition.columns` holds only the declared columns, for each of which there is an order and a
// name. The result has no name, id or plan.
Relation LayOutIndex(const Relation& parent, IndexDefinition definition,
                     std::vector<SortOrder> orders, std::span<const std::string> names,
                     std::span<const uint32_t> included);

// Gives the index its plan, as bound, once the parent has an id.
void AttachIndex(Relation& index, const Relation& parent);

// The columns of the index that hold the key of its parent, which has one.
std::vector<uint32_t> ParentKeyColumns(const Relation& index, const Layout& parent);

// Whether the index may refuse a row, for being a duplicate or for an error in its expressions.
bool RestrictsWrites(const Relation& index);

bool IndexReadsColumn(const Relation& index, uint32_t parent_column);

}  // namespace freshet
