#include "sql/optimizer/order_joins.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/optimizer/join_keys.h"
#include "sql/optimizer/unique_key.h"
#include "sql/plan/build.h"

namespace freshet {
namespace {

// Two trees, the earlier first.
using TreePair = std::pair<size_t, size_t>;

constexpr size_t kMaxInputsToWeigh = 32;

// Starts with a tree for each input, and joins two at a time into the earlier one.
class JoinForest {
 public:
  JoinForest(std::vector<Plan> inputs, Terms terms, const StoredBytes& stored_bytes,
             const std::function<bool(const Plan&)>& may_have_time)
      : trees_(std::move(inputs)), unique_keys_(trees_.size()), pending_(std::move(terms)) {
    for (size_t tree = 0; tree < trees_.size(); ++tree) {
      unjoined_.insert(tree);
      // Two inputs leave no choice.
      estimates_.push_back(trees_.size() > 2 ? EstimateRows(trees_[tree], stored_bytes)
                                             : Estimate());
      const bool has_time = may_have_time(trees_[tree]);
      for (uint32_t column = 0; column < Width(trees_[tree]); ++column) {
        const TypeId type = trees_[tree].types[column].id;
        may_be_time_.push_back(has_time &&
                               (type == TypeId::kTimestamp || type == TypeId::kTimestampTz));
        tree_of_.push_back(tree);
        place_of_.push_back(column);
      }
    }
    for (const size_t tree : unjoined_) NoteUniqueKey(tree);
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
    if (!IsKeyTerm(term)) return std::nullopt;
    const std::set<size_t> first = TreesRead(term.args[0]);
    const std::set<size_t> second = TreesRead(term.args[1]);
    if (first.size() != 1 || second.size() != 1 || first == second) return std::nullopt;
    return std::pair(*first.begin(), *second.begin());
  }

  bool ComparesTimes(const Expr& term) const {
    const std::vector<uint32_t> columns = ColumnsRead(term);
    return columns.size() == 2 && std::holds_alternative<Call>(term.node) && !IsVolatile(term) &&
           may_be_time_[columns[0]] && may_be_time_[columns[1]];
  }

  // Whether each row of the other tree has at most one match in `tree`.
  bool IsLookedUp(size_t tree, size_t other) const {
    if (!unique_keys_[tree]) return false;
    std::set<uint32_t> matched;
    for (const Expr& term : pending_) {
      const auto sides = KeySides(term);
      if (sides != TreePair(tree, other) && sides != TreePair(other, tree)) continue;
      const Expr& key = WithoutLosslessCasts(term.args[sides->first == tree ? 0 : 1]);
      if (const auto* column = std::get_if<ColumnRef>(&key.node))
        matched.insert(place_of_[column->index]);
    }
    return std::ranges::all_of(*unique_keys_[tree],
                               [&](uint32_t column) { return matched.contains(column); });
  }

  // Nothing unless one of the two is looked up, so that their join cannot outgrow the other.
  std::optional<Estimate> EstimateLookUp(TreePair pair) const {
    std::optional<Estimate> least;
    for (const auto& [tree, other] : {pair, TreePair(pair.second, pair.first)}) {
      if (!IsLookedUp(tree, other)) continue;
      const double share = estimates_[tree].share;
      const Estimate joined{estimates_[other].rows * share, estimates_[other].share * share};
      if (!least || joined.rows < least->rows) least = joined;
    }
    return least;
  }

  // The earliest pair whose times are compared; failing that, the smallest look-up; failing that,
  // the earliest pair with a key; failing that, with any term; failing that, of all.
  TreePair ChoosePair() const {
    std::set<TreePair> timed;
    std::set<TreePair> keyed;
    std::set<TreePair> related;
    for (const Expr& term : pending_) {
      const std::set<size_t> trees = TreesRead(term);
      if (trees.size() < 2) continue;
      std::set<TreePair>& pairs = KeySides(term) ? keyed : related;
      pairs.insert(FirstTwo(trees));
      if (ComparesTimes(term)) timed.insert(FirstTwo(trees));
    }
    if (!timed.empty()) return *timed.begin();
    std::optional<std::pair<double, TreePair>> smallest;
    for (const TreePair& pair : keyed) {
      const std::optional<Estimate> joined = EstimateLookUp(pair);
      if (joined && (!smallest || joined->rows < smallest->first)) smallest = {joined->rows, pair};
    }
    if (smallest) return smallest->second;
    if (!keyed.empty()) return *keyed.begin();
    return related.empty() ? FirstTwo(unjoined_) : *related.begin();
  }

  // Only the next choice needs it, and its cost grows with the square of the columns.
  void NoteUniqueKey(size_t tree) {
    if (unjoined_.size() > 2 && trees_.size() <= kMaxInputsToWeigh)
      unique_keys_[tree] = FindUniqueKey(trees_[tree]);
  }

  static TreePair FirstTwo(const std::set<size_t>& trees) {
    return {*trees.begin(), *std::next(trees.begin())};
  }

  void JoinTrees(TreePair pair) {
    const auto [left, right] = pair;
    if (unjoined_.size() > 2) {
      const Estimate unbounded{estimates_[left].rows + estimates_[right].rows};
      estimates_[left] = EstimateLookUp(pair).value_or(unbounded);
    }
    std::vector<KeyPair> keys;
    for (Expr& term : std::exchange(pending_, {})) {
      const auto sides = KeySides(term);
      if (sides != TreePair(left, right) && sides != TreePair(right, left)) {
        pending_.push_back(std::move(term));
        continue;
      }
      keys.push_back(MakeKeyPair(RemapColumns(std::move(term), place_of_), sides != pair));
    }
    if (std::ranges::any_of(keys, CanFail, &KeyPair::left)) ApplyGuards(left);
    if (std::ranges::any_of(keys, CanFail, &KeyPair::right)) ApplyGuards(right);
    Join join;
    ProvideKeys(std::move(keys), trees_[left], trees_[right], join);

    for (size_t column = 0; column < tree_of_.size(); ++column) {
      if (tree_of_[column] != right) continue;
      tree_of_[column] = left;
      place_of_[column] += Width(trees_[left]);
    }
    trees_[left] = MakeJoin(std::move(trees_[left]), std::move(trees_[right]), std::move(join));
    unjoined_.erase(right);

    // A term that can fail waits for the later joins, which may guard it.
    if (unjoined_.size() > 1)
      ApplyPending(left, [this](const Expr& term) {
        return ComparesTimes(term) || (!CanFail(term) && !IsVolatile(term));
      });
    NoteUniqueKey(left);
  }

  // The terms that have waited may be what guards a key.
  void ApplyGuards(size_t tree) {
    ApplyPending(tree, [](const Expr& term) { return ReadsColumns(term) && !IsVolatile(term); });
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
  std::vector<std::optional<std::vector<uint32_t>>> unique_keys_;  // By tree.
  std::vector<Estimate> estimates_;                                // Likewise.
  std::set<size_t> unjoined_;  // The trees that are not part of an earlier one.
  Terms pending_;
  std::vector<size_t> tree_of_;     // By column of the inputs side by side.
  std::vector<uint32_t> place_of_;  // Likewise: where it is among its tree's columns.
  std::vector<bool> may_be_time_;   // Likewise.
};

}  // namespace

Plan OrderJoins(std::vector<Plan> inputs, Terms terms, const StoredBytes& stored_bytes,
                const std::function<bool(const Plan&)>& may_have_time) {
  return JoinForest(std::move(inputs), std::move(terms), stored_bytes, may_have_time).JoinAll();
}

}  // namespace freshet
