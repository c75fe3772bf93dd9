#include "sql/optimizer/access_path.h"

#include <algorithm>
#include <utility>

#include "sql/catalog/index.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/expr/zone_dependence.h"
#include "sql/types/session_zone.h"

namespace freshet {
namespace {

// A partial index serves a query that repeats each of its conditions.
bool HoldsAllWantedRows(const Relation& index, const Scan& scan, const Terms& terms) {
  if (!index.index.predicate) return true;
  return std::ranges::all_of(SplitConjuncts(*index.index.predicate), [&](const Expr& condition) {
    return std::ranges::any_of(
        terms, [&](const Expr& term) { return RemapColumns(term, scan.columns) == condition; });
  });
}

// Its entries were computed in UTC.
bool SuitsSessionZone(const IndexDefinition& index) {
  if (SessionZone() == nullptr) return true;
  return std::ranges::none_of(index.columns, MayDependOnZone) &&
         !(index.predicate && MayDependOnZone(*index.predicate));
}

bool MayBeNull(const Expr& value, const Relation* relation) {
  const auto* column = std::get_if<ColumnRef>(&value.node);
  return column == nullptr || relation == nullptr || !relation->columns[column->index].not_null;
}

AccessPath OwnPath(const Layout& layout, const Relation* relation) {
  AccessPath path{.is_unique = true};
  for (const uint32_t column : layout.key) {
    const Expr value = MakeColumn(column, layout.types[column]);
    path.key.push_back({value, {}, MayBeNull(value, relation)});
  }
  return path;
}

AccessPath PathThrough(const RelationPtr& index, const Relation& parent) {
  const IndexDefinition& definition = index->index;
  AccessPath path{.index = index, .is_unique = definition.unique};
  // Only an ordinary index on keyed rows has more in its key that is worth searching by.
  const bool has_parent_key =
      !definition.unique && parent.layout.arrangement == Arrangement::kKeyed;
  const size_t parts = has_parent_key ? index->layout.key.size() : definition.declared;
  for (size_t place = 0; place < parts; ++place) {
    const Expr& value = definition.columns[index->layout.key[place]];
    path.key.push_back({value, index->layout.key_orders[place], MayBeNull(value, &parent)});
  }
  return path;
}

}  // namespace

std::vector<AccessPath> AccessPathsOf(const Scan& scan, const Terms& terms,
                                      const Catalog* catalog) {
  const RelationPtr relation = catalog != nullptr ? catalog->Find(scan.relation) : nullptr;
  std::vector<AccessPath> paths;
  if (scan.layout.arrangement == Arrangement::kKeyed)
    paths.push_back(OwnPath(scan.layout, relation.get()));
  if (relation == nullptr) return paths;
  for (const RelationPtr& index : catalog->IndexesOf(scan.relation)) {
    if (SuitsSessionZone(index->index) && HoldsAllWantedRows(*index, scan, terms))
      paths.push_back(PathThrough(index, *relation));
  }
  return paths;
}

bool IsKeyPart(const Expr& expr, const Scan& scan, const AccessPath::Part& part) {
  return RemapColumns(WithoutLosslessCasts(expr), scan.columns) == WithoutLosslessCasts(part.value);
}

void FetchThrough(const Relation& index, Scan& scan) {
  scan.index = {index.id, index.name, index.layout, ParentKeyColumns(index, scan.layout)};
}

bool ReadInstead(const Relation& index, Scan& scan) {
  const std::vector<Expr>& held = index.index.columns;
  Scan replacement = std::get<Scan>(MakeScan(index).node);
  replacement.columns.clear();
  for (const uint32_t column : scan.columns) {
    const auto found = std::ranges::find(held, MakeColumn(column, scan.layout.types[column]));
    if (found == held.end()) return false;
    replacement.columns.push_back(static_cast<uint32_t>(found - held.begin()));
  }
  replacement.key_prefix = std::move(scan.key_prefix);
  replacement.search = std::move(scan.search);
  scan = std::move(replacement);
  return true;
}

}  // namespace freshet
