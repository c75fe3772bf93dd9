// Spells out a GROUP BY clause as a list of grouping sets.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "sql/binder/grouping.h"

namespace freshet {
namespace {

// PostgreSQL's limits.
constexpr size_t kMaxGroupingSets = 4096;
constexpr size_t kMaxCubeElements = 12;

using Sets = std::vector<GroupingSet>;

void CheckSetCount(size_t count, size_t position) {
  if (count <= kMaxGroupingSets) return;
  throw SqlError(SqlState::kStatementTooComplex,
                 fmt::format("too many grouping sets present (maximum {})", kMaxGroupingSets))
      .At(position);
}

GroupingSet Union(const GroupingSet& left, const GroupingSet& right) {
  GroupingSet both;
  std::ranges::set_union(left, right, std::back_inserter(both));
  return both;
}

Sets Product(const Sets& left, const Sets& right, size_t position) {
  CheckSetCount(left.size() * right.size(), position);
  Sets product;
  for (const GroupingSet& one : left) {
    for (const GroupingSet& other : right) product.push_back(Union(one, other));
  }
  return product;
}

class SetExpander {
 public:
  SetExpander(const std::function<Expr(const ast::Expr&)>& bind_key, std::vector<Expr>& keys)
      : bind_key_(bind_key), keys_(keys) {}

  Sets Expand(const ast::GroupItem& item) {
    switch (item.kind) {
      case ast::GroupItem::Kind::kRollup:
        return Rollup(item);
      case ast::GroupItem::Kind::kCube:
        return Cube(item);
      case ast::GroupItem::Kind::kSets:
        return Listed(item);
      case ast::GroupItem::Kind::kKeys:
        break;
    }
    return {Keys(item)};
  }

 private:
  GroupingSet Keys(const ast::GroupItem& item) {
    std::set<uint32_t> places;
    for (const ast::Expr& key : item.keys) {
      places.insert(Intern(keys_, bind_key_(key)));
      if (keys_.size() > kMaxColumns) {
        throw SqlError(SqlState::kTooManyColumns,
                       fmt::format("target lists can have at most {} entries", kMaxColumns));
      }
    }
    return {places.begin(), places.end()};
  }

  Sets Rollup(const ast::GroupItem& rollup) {
    CheckSetCount(rollup.items.size() + 1, rollup.position);
    Sets sets(1);
    for (const ast::GroupItem& item : rollup.items) sets.push_back(Union(sets.back(), Keys(item)));
    std::ranges::reverse(sets);
    return sets;
  }

  Sets Cube(const ast::GroupItem& cube) {
    if (cube.items.size() > kMaxCubeElements) {
      throw SqlError(SqlState::kTooManyColumns,
                     fmt::format("CUBE is limited to {} elements", kMaxCubeElements))
          .At(cube.position);
    }
    Sets sets(1);
    for (const ast::GroupItem& item : cube.items)
      sets = Product(sets, {Keys(item), GroupingSet()}, cube.position);
    return sets;
  }

  Sets Listed(const ast::GroupItem& list) {
    Sets sets;
    for (const ast::GroupItem& item : list.items) {
      std::ranges::move(Expand(item), std::back_inserter(sets));
      CheckSetCount(sets.size(), list.position);
    }
    return sets;
  }

  const std::function<Expr(const ast::Expr&)>& bind_key_;
  std::vector<Expr>& keys_;
};

}  // namespace

GroupBy BindGroupBy(const ast::Select& select,
                    const std::function<Expr(const ast::Expr&)>& bind_key) {
  GroupBy group_by{.sets = Sets(1)};
  SetExpander expander(bind_key, group_by.keys);
  for (const ast::GroupItem& item : select.group_by)
    group_by.sets = Product(group_by.sets, expander.Expand(item), item.position);
  if (select.group_by_distinct) {
    const std::set<GroupingSet> different(group_by.sets.begin(), group_by.sets.end());
    group_by.sets.assign(different.rbegin(), different.rend());
  }
  return group_by;
}

}  // namespace freshet
