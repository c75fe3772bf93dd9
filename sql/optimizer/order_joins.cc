#include "sql/optimizer/order_joins.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// Two trees, the earlier first.
using TreePair = std::pair<size_t, size_t>;

bool IsString(Type type) { return type.id == TypeId::kText || type.id == TypeId::kVarchar; }

// The columns of `plan` that hold `keys`. Those that must be computed are added at its end.
std::vector<uint32_t> ProvideKeys(Plan& plan, std::vector<Expr> keys) {
  std::vector<Expr> exprs = ColumnsOf(plan);
  std::vector<uint32_t> columns;
  for (Expr& key : keys) {
    const Expr& bare = IsString(key.type) ? WithoutLosslessCasts(key) : key;
    if (const auto* column = std::get_if<ColumnRef>(&bare.node)) {
      columns.push_back(column->index);
    } else {
      columns.push_back(static_cast<uint32_t>(exprs.size()));
      exprs.push_back(std::move(key));
    }
  }
  if (exprs.size() > Width(plan)) plan = MakeProject(std::move(plan), std::move(exprs));
  return columns;
}

// Starts with a tree for each input, and joins two at a time into the earlier one.
class JoinForest {
 public:
  JoinForest(std::vector<Plan> inputs, Terms terms)
      : trees_(std::move(inputs)), pending_(std::move(terms)) {
    for (size_t tree = 0; tree < trees_.size(); ++tree) {
      unjoined_.insert(tree);
      for (uint32_t column = 0; column < Width(trees_[tree]); ++column) {
        tree_of_.push_back(tree);
        place_of_.push_back(column);
      }
    }
  }

  Plan JoinAll() && {
    while (unjoined_.size() > 1) JoinTrees(ChoosePair());
    ApplyPending(0, [](const Expr&) { return true; });
    return MakeSelection(std::move(trees_[0]), place_of_);
  }

 private:
  std::set<size_t> TreesRead(const Expr& expr) const {
    std::set<size_t> trees;
    for (const uint32_t column : ColumnsRead(expr)) trees.insert(tree_of_[column]);
    return trees;
  }

  // The trees of the two sides, in that order, if `term` can be a key between them.
  std::optional<std::pair<size_t, size_t>> KeySides(const Expr& term) const {
    if (!IsEquality(term)) return std::nullopt;
    const std::set<size_t> first = TreesRead(term.args[0]);
    const std::set<size_t> second = TreesRead(term.args[1]);
    if (first.size() != 1 || second.size() != 1 || first == second) return std::nullopt;
    return std::pair(*first.begin(), *second.begin());
  }

  // The earliest pair with a key; failing that, with any term; failing that, of all.
  TreePair ChoosePair() const {
    std::set<TreePair> keyed;
    std::set<TreePair> related;
    for (const Expr& term : pending_) {
      const std::set<size_t> trees = TreesRead(term);
      if (trees.size() < 2) continue;
      std::set<TreePair>& pairs = KeySides(term) ? keyed : related;
      pairs.insert(FirstTwo(trees));
    }
    if (!keyed.empty()) return *keyed.begin();
    return related.empty() ? FirstTwo(unjoined_) : *related.begin();
  }

  static TreePair FirstTwo(const std::set<size_t>& trees) {
    return {*trees.begin(), *std::next(trees.begin())};
  }

  void JoinTrees(TreePair pair) {
    const auto [left, right] = pair;
    std::vector<Expr> left_keys;
    std::vector<Expr> right_keys;
    for (Expr& term : std::exchange(pending_, {})) {
      const auto sides = KeySides(term);
      if (sides != TreePair(left, right) && sides != TreePair(right, left)) {
        pending_.push_back(std::move(term));
        continue;
      }
      const size_t left_side = sides == pair ? 0 : 1;
      left_keys.push_back(RemapColumns(std::move(term.args[left_side]), place_of_));
      right_keys.push_back(RemapColumns(std::move(term.args[1 - left_side]), place_of_));
    }
    std::vector<uint32_t> left_columns = KeyColumns(left, std::move(left_keys));
    std::vector<uint32_t> right_columns = KeyColumns(right, std::move(right_keys));

    for (size_t column = 0; column < tree_of_.size(); ++column) {
      if (tree_of_[column] != right) continue;
      tree_of_[column] = left;
      place_of_[column] += Width(trees_[left]);
    }
    trees_[left] = MakeJoin(std::move(trees_[left]), std::move(trees_[right]),
                            std::move(left_columns), std::move(right_columns));
    unjoined_.erase(right);

    // A term that can fail waits for the later joins, which may guard it.
    if (unjoined_.size() > 1)
      ApplyPending(left, [](const Expr& term) { return !CanFail(term) && !IsVolatile(term); });
  }

  std::vector<uint32_t> KeyColumns(size_t tree, std::vector<Expr> keys) {
    // The terms that have waited may be what guards a key.
    if (std::ranges::any_of(keys, CanFail))
      ApplyPending(tree, [](const Expr& term) { return ReadsColumns(term) && !IsVolatile(term); });
    return ProvideKeys(trees_[tree], std::move(keys));
  }

  // Filters `tree` by the pending terms that read no other and are `ready`.
  void ApplyPending(size_t tree, const std::function<bool(const Expr&)>& ready) {
    Terms applied;
    for (Expr& term : std::exchange(pending_, {})) {
      const std::set<size_t> trees = TreesRead(term);
      if (trees.size() == trees.count(tree) && ready(term)) {
        applied.push_back(RemapColumns(std::move(term), place_of_));
      } else {
        pending_.push_back(std::move(term));
      }
    }
    trees_[tree] = ApplyTerms(std::move(trees_[tree]), std::move(applied));
  }

  std::vector<Plan> trees_;
  std::set<size_t> unjoined_;  // The trees that are not part of an earlier one.
  Terms pending_;
  std::vector<size_t> tree_of_;     // By column of the inputs side by side.
  std::vector<uint32_t> place_of_;  // Likewise: where it is among its tree's columns.
};

}  // namespace

Plan OrderJoins(std::vector<Plan> inputs, Terms terms) {
  return JoinForest(std::move(inputs), std::move(terms)).JoinAll();
}

}  // namespace freshet
