#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/inlining.h"
#include "sql/optimizer/order_joins.h"
#include "sql/optimizer/outer_joins.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"
#include "sql/optimizer/time_columns.h"
#include "sql/plan/barrier.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

class Pusher {
 public:
  Pusher(const StoredBytes& stored_bytes, bool has_time)
      : stored_bytes_(stored_bytes), has_time_(has_time) {}

  // `plan` with only the rows that pass `terms`.
  Plan PushDown(Plan plan, Terms terms) const;

 private:
  Plan PushThrough(Plan plan, Terms terms,
                   const std::function<std::optional<Expr>(const Expr&)>& lower) const;
  Plan PushThroughProject(Plan plan, Terms terms) const;
  Plan PushThroughKeys(Plan plan, Terms terms, const std::map<uint32_t, uint32_t>& origins) const;
  Plan PushThroughAggregate(Plan plan, Terms terms) const;
  Plan PushThroughPartitions(Plan plan, Terms terms) const;
  Plan PushThroughUnnest(Plan plan, Terms terms) const;
  Plan PushThroughChangelog(Plan plan, Terms terms) const;
  Plan PushIntoLeftSide(Plan plan, Terms terms) const;
  Plan PushThroughBarrier(Plan plan, Terms terms) const;
  Plan PushIntoLet(Plan plan, Terms terms) const;
  Plan PushIntoEachInput(Plan plan, const Terms& terms) const;
  Plan PushIntoJoins(Plan plan, Terms terms) const;

  const StoredBytes& stored_bytes_;
  bool has_time_;  // Somewhere in the whole plan.
};

void Append(Terms more, Terms& terms) { std::ranges::move(more, std::back_inserter(terms)); }

// For a node of one input. `lower` gives a term over that input's columns, if it may go there.
Plan Pusher::PushThrough(Plan plan, Terms terms,
                         const std::function<std::optional<Expr>(const Expr&)>& lower) const {
  Terms below;
  Terms above;
  for (Expr& term : terms) {
    std::optional<Expr> lowered = lower(term);
    if (lowered && (above.empty() || !CanFail(*lowered))) {
      Append(SplitConjuncts(std::move(*lowered)), below);
    } else {
      above.push_back(std::move(term));
    }
  }
  plan.inputs[0] = PushDown(std::move(plan.inputs[0]), std::move(below));
  return ApplyTerms(std::move(plan), std::move(above));
}

Plan Pusher::PushThroughProject(Plan plan, Terms terms) const {
  const std::vector<Expr> definitions =
      terms.empty() ? std::vector<Expr>() : std::get<Project>(plan.node).exprs;
  size_t copied_nodes = 0;
  const auto lower = [&](const Expr& term) -> std::optional<Expr> {
    if (copied_nodes > kMaxCopiedNodes || !CanInline({&term, 1}, definitions)) return std::nullopt;
    Expr lowered = SubstituteColumns(term, definitions);
    copied_nodes += CountNodes(lowered) - CountNodes(term);
    return lowered;
  };
  return PushThrough(std::move(plan), std::move(terms), lower);
}

// For a node that treats the rows of each value of its `keys` apart from the others. `origins`
// gives the input column of each of those among its own columns.
Plan Pusher::PushThroughKeys(Plan plan, Terms terms,
                             const std::map<uint32_t, uint32_t>& origins) const {
  std::vector<uint32_t> places(Width(plan));
  std::vector<bool> is_plain_key(Width(plan));
  for (const auto& [column, origin] : origins) {
    places[column] = origin;
    // A term that can tell 2.5 from 2.50 would split their group.
    is_plain_key[column] = !HasSeveralForms(plan.types[column]);
  }
  const auto lower = [&](const Expr& term) -> std::optional<Expr> {
    // Without keys, an aggregate has a row even when its input has none.
    if (origins.empty() || IsVolatile(term)) return std::nullopt;
    if (!std::ranges::all_of(ColumnsRead(term),
                             [&](uint32_t column) -> bool { return is_plain_key[column]; }))
      return std::nullopt;
    return RemapColumns(term, places);
  };
  return PushThrough(std::move(plan), std::move(terms), lower);
}

Plan Pusher::PushThroughAggregate(Plan plan, Terms terms) const {
  std::map<uint32_t, uint32_t> origins;
  for (const uint32_t key : std::get<Aggregate>(plan.node).keys)
    origins.emplace(origins.size(), key);
  return PushThroughKeys(std::move(plan), std::move(terms), origins);
}

// Null unless the node passes on its input's columns, and treats each partition by itself.
const std::vector<uint32_t>* PartitionOf(const Plan& plan) {
  if (const auto* window = std::get_if<Window>(&plan.node)) return &window->partition;
  if (const auto* top = std::get_if<TopN>(&plan.node)) return &top->partition;
  const Sessions* sessions = TimeNodeOf<Sessions>(plan);
  return sessions != nullptr && !sessions->calls ? &sessions->partition : nullptr;
}

Plan Pusher::PushThroughPartitions(Plan plan, Terms terms) const {
  std::map<uint32_t, uint32_t> origins;
  for (const uint32_t key : *PartitionOf(plan)) origins.emplace(key, key);
  return PushThroughKeys(std::move(plan), std::move(terms), origins);
}

// As in PostgreSQL, a term on the input's columns runs before its arrays are made, and guards that.
Plan Pusher::PushThroughUnnest(Plan plan, Terms terms) const {
  Terms below;
  for (Expr& term : std::exchange(terms, {})) {
    const std::vector<uint32_t> columns = ColumnsRead(term);
    const bool reads_input =
        columns.empty() ? !CanFail(term) : columns.back() < Width(plan.inputs[0]);
    (reads_input && !IsVolatile(term) ? below : terms).push_back(std::move(term));
  }
  plan.inputs[0] = PushDown(std::move(plan.inputs[0]), std::move(below));
  return ApplyTerms(std::move(plan), std::move(terms));
}

// A message that a term failed on would stay set aside after its key was deleted.
Plan Pusher::PushThroughChangelog(Plan plan, Terms terms) const {
  std::map<uint32_t, uint32_t> origins;
  if (const auto& key = TimeNodeOf<Changelog>(plan)->key) {
    for (const uint32_t column : *key) origins.emplace(column, column);
  }
  const auto first_unsafe = std::ranges::find_if(terms, CanFail);
  Terms above(first_unsafe, terms.end());
  terms.erase(first_unsafe, terms.end());
  return ApplyTerms(PushThroughKeys(std::move(plan), std::move(terms), origins), std::move(above));
}

// For a temporal or ASOF join. A term on its right side would have left rows meet other rows.
Plan Pusher::PushIntoLeftSide(Plan plan, Terms terms) const {
  plan.inputs[1] = PushDown(std::move(plan.inputs[1]), {});
  const auto lower = [width = Width(plan.inputs[0])](const Expr& term) -> std::optional<Expr> {
    const std::vector<uint32_t> columns = ColumnsRead(term);
    if (columns.empty() || columns.back() >= width || VolatilityOf(term) != Volatility::kImmutable)
      return std::nullopt;
    return term;
  };
  return PushThrough(std::move(plan), std::move(terms), lower);
}

// An error in a part that reads no column says nothing of a row.
Expr WithoutFailingConstants(Expr expr) {
  if (!ReadsColumns(expr)) return CanFail(expr) ? MakeColumn(0, expr.type) : expr;
  for (Expr& arg : expr.args) arg = WithoutFailingConstants(std::move(arg));
  return expr;
}

Plan Pusher::PushThroughBarrier(Plan plan, Terms terms) const {
  const auto lower = [](const Expr& term) -> std::optional<Expr> {
    if (IsVolatile(term) || CanFail(WithoutFailingConstants(term))) return std::nullopt;
    return term;
  };
  return PushThrough(std::move(plan), std::move(terms), lower);
}

Plan Pusher::PushIntoLet(Plan plan, Terms terms) const {
  for (Plan& shared : std::span(plan.inputs).first(plan.inputs.size() - 1))
    shared = PushDown(std::move(shared), {});
  plan.inputs.back() = PushDown(std::move(plan.inputs.back()), std::move(terms));
  return plan;
}

Plan Pusher::PushIntoEachInput(Plan plan, const Terms& terms) const {
  for (Plan& input : plan.inputs) {
    const std::vector<Expr> columns = ColumnsOf(input);
    Terms copies;
    for (const Expr& term : terms) copies.push_back(SubstituteColumns(term, columns));
    input = PushDown(std::move(input), std::move(copies));
  }
  return plan;
}

size_t CountLeaves(const Plan& plan) {
  size_t leaves = plan.inputs.empty() ? 1 : 0;
  for (const Plan& input : plan.inputs) leaves += CountLeaves(input);
  return leaves;
}

bool CanCopyIntoUnion(const Plan& plan, const Terms& terms) {
  size_t nodes = 0;
  for (const Expr& term : terms) nodes += CountNodes(term);
  return nodes == 0 || nodes * (CountLeaves(plan) - 1) <= kMaxCopiedNodes;
}

// A tree of cross joins and filters, as its inputs and the terms over their columns side by side.
struct JoinRegion {
  std::vector<Plan> inputs;
  Terms terms;
  std::vector<size_t> input_of;    // By column.
  std::vector<uint32_t> place_of;  // By column, within its input.
};

void Flatten(Plan plan, JoinRegion& region) {
  auto* filter = std::get_if<Filter>(&plan.node);
  if (IsCrossJoin(plan)) {
    for (Plan& input : plan.inputs) Flatten(std::move(input), region);
  } else if (filter != nullptr && !IsVolatile(filter->predicate)) {
    const std::vector<uint32_t> places = ColumnRange(Width(plan), region.input_of.size());
    Flatten(std::move(plan.inputs[0]), region);
    Append(SplitConjuncts(RemapColumns(std::move(filter->predicate), places)), region.terms);
  } else {
    for (uint32_t column = 0; column < Width(plan); ++column) {
      region.input_of.push_back(region.inputs.size());
      region.place_of.push_back(column);
    }
    region.inputs.push_back(std::move(plan));
  }
}

// The one input that `term` can filter alone, if there is one.
std::optional<size_t> SoleInput(const Expr& term, const JoinRegion& region) {
  if (IsVolatile(term)) return std::nullopt;
  const std::vector<uint32_t> columns = ColumnsRead(term);
  if (columns.empty()) return CanFail(term) ? std::nullopt : std::optional<size_t>(0);
  const size_t input = region.input_of[columns.front()];
  if (input != region.input_of[columns.back()]) return std::nullopt;
  return input;
}

// From (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4), gives a the term x = 1 OR x = 3.
void AddPartsOfOr(const Expr& term, const JoinRegion& region, std::vector<Terms>& own_terms) {
  if (!IsForm(term, Form::kOr)) return;
  std::map<size_t, std::vector<Expr>> branches;  // By input.
  for (const Expr& branch : term.args) {
    std::map<size_t, Terms> parts;
    for (Expr& part : SplitConjuncts(branch)) {
      const std::optional<size_t> input = SoleInput(part, region);
      if (input && ReadsColumns(part) && !CanFail(part))
        parts[*input].push_back(RemapColumns(std::move(part), region.place_of));
    }
    for (auto& [input, own] : parts) branches[input].push_back(MakeAnd(std::move(own)));
  }
  for (auto& [input, own] : branches) {
    if (own.size() == term.args.size()) own_terms[input].push_back(MakeOr(std::move(own)));
  }
}

Plan Pusher::PushIntoJoins(Plan plan, Terms terms) const {
  JoinRegion region;
  Flatten(std::move(plan), region);
  Append(std::move(terms), region.terms);
  Append(ImpliedTerms(region.terms), region.terms);

  std::vector<Terms> own_terms(region.inputs.size());
  Terms shared_terms;
  for (Expr& term : region.terms) {
    if (const std::optional<size_t> input = SoleInput(term, region)) {
      own_terms[*input].push_back(RemapColumns(std::move(term), region.place_of));
    } else {
      AddPartsOfOr(term, region, own_terms);
      shared_terms.push_back(std::move(term));
    }
  }
  for (size_t i = 0; i < region.inputs.size(); ++i)
    region.inputs[i] = PushDown(std::move(region.inputs[i]), std::move(own_terms[i]));
  const auto may_have_time = [this](const Plan& input) {
    if (!has_time_) return false;
    bool is_shared = false;
    ForEachNode(input, [&](const Plan& node) { is_shared = is_shared || Is<Get>(node); });
    return is_shared || DependsOnTime(input);
  };
  return OrderJoins(std::move(region.inputs), std::move(shared_terms), stored_bytes_,
                    may_have_time);
}

Plan Pusher::PushDown(Plan plan, Terms terms) const {
  if (auto* filter = std::get_if<Filter>(&plan.node)) {
    Terms all_terms = SplitConjuncts(std::move(filter->predicate));
    Append(std::move(terms), all_terms);
    return PushDown(std::move(plan.inputs[0]), std::move(all_terms));
  }
  if (Is<Project>(plan)) return PushThroughProject(std::move(plan), std::move(terms));
  if (Is<Aggregate>(plan)) return PushThroughAggregate(std::move(plan), std::move(terms));
  if (PartitionOf(plan) != nullptr) return PushThroughPartitions(std::move(plan), std::move(terms));
  if (Is<Unnest>(plan) || TimeNodeOf<SpreadWindows>(plan) != nullptr)
    return PushThroughUnnest(std::move(plan), std::move(terms));
  if (TimeNodeOf<Changelog>(plan)) return PushThroughChangelog(std::move(plan), std::move(terms));
  if (TimeNodeOf<TemporalJoin>(plan) || TimeNodeOf<AsofJoin>(plan))
    return PushIntoLeftSide(std::move(plan), std::move(terms));
  if (IsBarrier(plan)) return PushThroughBarrier(std::move(plan), std::move(terms));
  if (Is<Let>(plan)) return PushIntoLet(std::move(plan), std::move(terms));
  if (Is<Sort>(plan) || (Is<UnionAll>(plan) && CanCopyIntoUnion(plan, terms)))
    return PushIntoEachInput(std::move(plan), terms);
  if (IsCrossJoin(plan)) return PushIntoJoins(std::move(plan), std::move(terms));
  if (const auto* join = std::get_if<Join>(&plan.node);
      join != nullptr && join->left_keys.empty()) {
    return PushIntoOuterJoin(std::move(plan), std::move(terms),
                             std::bind_front(&Pusher::PushDown, this));
  }
  return ApplyTerms(PushIntoEachInput(std::move(plan), {}), std::move(terms));
}

Plan WithoutBarriers(Plan plan) {
  for (Plan& input : plan.inputs) input = WithoutBarriers(std::move(input));
  if (IsBarrier(plan)) return std::move(plan.inputs[0]);
  return plan;
}

}  // namespace

Plan PushDownFilters(Plan plan, const StoredBytes& stored_bytes) {
  const Pusher pusher(stored_bytes, DependsOnTime(plan));
  return WithoutBarriers(pusher.PushDown(std::move(plan), {}));
}

}  // namespace freshet
