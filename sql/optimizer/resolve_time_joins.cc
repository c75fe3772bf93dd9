#include "sql/optimizer/resolve_time_joins.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/join_keys.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/versions.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// A join that is being put together again. Its inputs may gain columns.
class OpenTimeJoin {
 public:
  explicit OpenTimeJoin(Plan& node)
      : left(std::move(node.inputs[0])),
        right(std::move(node.inputs[1])),
        terms(SplitConjuncts(
            FoldConstants(*std::exchange(JoinOf(*std::get<Timed>(node.node))->condition, {})))),
        left_width_(Width(left)),
        right_width_(Width(right)) {}

  // The arguments of a term that compares the inputs, over their own columns, and whether the right
  // input's was written first.
  std::optional<std::pair<KeyPair, bool>> Sides(const Expr& term) const {
    if (term.args.size() != 2 || !ReadsColumns(term) || IsVolatile(term)) return std::nullopt;
    for (const bool is_swapped : {false, true}) {
      KeyPair pair = MakeKeyPair(term, is_swapped);
      const std::vector<uint32_t> from_left = ColumnsRead(pair.left);
      const std::vector<uint32_t> from_right = ColumnsRead(pair.right);
      if (!from_left.empty() && from_left.back() >= left_width_) continue;
      if (!from_right.empty() && from_right.front() < left_width_) continue;
      std::vector<uint32_t> places(left_width_);
      std::ranges::copy(ColumnRange(right_width_), std::back_inserter(places));
      pair.right = RemapColumns(std::move(pair.right), places);
      return std::pair(std::move(pair), is_swapped);
    }
    return std::nullopt;
  }

  // Moves to `keys` each equality for which wanted(its sides), which may change them, is true.
  template <typename Wanted>
  void TakeKeys(const Wanted& wanted) {
    for (Expr& term : std::exchange(terms, {})) {
      auto sides = IsKeyTerm(term) ? Sides(term) : std::nullopt;
      if (sides && wanted(sides->first)) {
        keys.push_back(std::move(sides->first));
      } else {
        terms.push_back(std::move(term));
      }
    }
  }

  void TakeAllKeys() {
    TakeKeys([](const KeyPair&) { return true; });
  }

  Expr RightColumn(uint32_t column) const {
    return MakeColumn(left_width_ + column, right.types[column]);
  }

  // Has the columns that the join had at first.
  Plan Close(TimeNode node) && {
    Join& join = *JoinOf(node);
    ProvideKeys(std::move(keys), left, right, join);
    std::vector<uint32_t> places = ColumnRange(left_width_);
    std::ranges::copy(ColumnRange(Width(right), Width(left)), std::back_inserter(places));
    if (!terms.empty()) join.condition = RemapColumns(MakeAnd(std::move(terms)), places);
    places.resize(left_width_ + right_width_);
    return MakeSelection(MakeTimeJoin(std::move(node), std::move(left), std::move(right)), places);
  }

  Plan left;
  Plan right;
  Terms terms;
  std::vector<KeyPair> keys;

 private:
  uint32_t left_width_;
  uint32_t right_width_;
};

SqlError BadAsofCondition() {
  return SqlError(
             SqlState::kFeatureNotSupported,
             "an ASOF join needs equalities and exactly one of <, <=, > and >= between its sides")
      .WithHint("Put other conditions in WHERE, or in a subquery on one side.");
}

Plan ResolveAsofJoin(Plan node) {
  OpenTimeJoin open(node);
  AsofJoin& asof = *TimeNodeOf<AsofJoin>(node);
  open.TakeAllKeys();
  const Terms terms = std::exchange(open.terms, {});
  const auto* call = terms.size() == 1 ? std::get_if<Call>(&terms[0].node) : nullptr;
  const std::string name = call != nullptr ? call->function->name : "";
  if (name != "<" && name != "<=" && name != ">" && name != ">=") throw BadAsofCondition();
  const auto sides = open.Sides(terms[0]);
  if (!sides) throw BadAsofCondition();
  const auto& [times, is_swapped] = *sides;
  if (!ReadsColumns(times.left) || !ReadsColumns(times.right)) throw BadAsofCondition();
  if (times.left.type.id != times.right.type.id) {
    throw SqlError(SqlState::kDatatypeMismatch,
                   fmt::format("an ASOF join cannot compare {} with {}", TypeName(times.left.type),
                               TypeName(times.right.type)))
        .WithHint("Cast one side to the other's type.");
  }
  Join columns;
  ProvideKeys({times}, open.left, open.right, columns);
  asof.left_time = columns.left_keys[0];
  asof.right_time = columns.right_keys[0];
  asof.looks_back = (name[0] == '>') != is_swapped;
  asof.is_strict = name.size() == 1;
  return std::move(open).Close({std::move(asof)});
}

Plan ResolveByArrival(Plan node, bool runs_once) {
  TemporalJoin& temporal = *TimeNodeOf<TemporalJoin>(node);
  if (runs_once) {
    return MakeJoin(temporal.join.kind, std::move(node.inputs[0]), std::move(node.inputs[1]),
                    std::move(*temporal.join.condition));
  }
  OpenTimeJoin open(node);
  open.TakeAllKeys();
  temporal.left_time.reset();
  return std::move(open).Close({std::move(temporal)});
}

Plan ResolveByEventTime(Plan node) {
  OpenTimeJoin open(node);
  TemporalJoin& temporal = *TimeNodeOf<TemporalJoin>(node);
  Versions versions = FindVersions(std::move(open.right));
  open.right = std::move(versions.plan);
  const Type left_type = open.left.types[*temporal.left_time];
  const Type right_type = open.right.types[versions.time];
  if (left_type.id != right_type.id) {
    throw SqlError(
        SqlState::kDatatypeMismatch,
        fmt::format("FOR SYSTEM_TIME AS OF has type {}, but the versions' time has type {}",
                    TypeName(left_type), TypeName(right_type)));
  }

  std::vector<bool> is_covered(versions.key.size());
  open.TakeKeys([&](KeyPair& pair) {
    const auto* column = std::get_if<ColumnRef>(&WithoutLosslessCasts(pair.right).node);
    const std::optional<size_t> part =
        column != nullptr ? versions.key_part[column->index] : std::nullopt;
    if (!part || is_covered[*part]) return false;
    is_covered[*part] = true;
    pair.right = MakeCast(ColumnOf(open.right, versions.key[*part]), pair.right.type);
    return true;
  });
  if (open.keys.size() < versions.key.size()) {
    throw SqlError(SqlState::kInvalidColumnReference,
                   "the condition of a temporal join must cover the right side's primary key")
        .WithHint("Compare each column of that key with = in ON.");
  }
  if (versions.passes) open.terms.insert(open.terms.begin(), open.RightColumn(*versions.passes));
  temporal.right_time = versions.time;
  temporal.deleted = versions.deleted;
  temporal.ties = std::move(versions.ties);
  return std::move(open).Close({std::move(temporal)});
}

class TimeJoinResolver {
 public:
  explicit TimeJoinResolver(bool runs_once) : runs_once_(runs_once) {}

  void Resolve(Plan& plan) {
    const auto* let = std::get_if<Let>(&plan.node);
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      Resolve(plan.inputs[i]);
      if (let != nullptr && i < let->ids.size()) shared_[let->ids[i]] = &plan.inputs[i];
    }
    if (TimeNodeOf<AsofJoin>(plan) != nullptr) {
      plan = ResolveAsofJoin(std::move(plan));
    } else if (const TemporalJoin* temporal = TimeNodeOf<TemporalJoin>(plan)) {
      const bool by_arrival = IsProcessingTime(plan.inputs[0], *temporal->left_time);
      if (!by_arrival) CopyShared(plan.inputs[1]);
      plan = by_arrival ? ResolveByArrival(std::move(plan), runs_once_)
                        : ResolveByEventTime(std::move(plan));
    }
  }

 private:
  // Versions lie beneath the rows that a shared plan gives its other readers.
  void CopyShared(Plan& plan) const {
    if (const auto* get = std::get_if<Get>(&plan.node); get != nullptr && shared_.contains(get->id))
      plan = MakeSelection(*shared_.at(get->id), std::vector(get->columns));
    if (plan.inputs.size() == 1) CopyShared(plan.inputs[0]);
  }

  bool IsProcessingTime(const Plan& plan, uint32_t column) const {
    if (const auto* scan = std::get_if<Scan>(&plan.node)) {
      const TimeColumn* time = FindTime(scan->layout.times, scan->columns[column]);
      return time != nullptr && time->role == TimeRole::kProcessingTime;
    }
    if (const auto* get = std::get_if<Get>(&plan.node))
      return shared_.contains(get->id) &&
             IsProcessingTime(*shared_.at(get->id), get->columns[column]);
    if (const auto* project = std::get_if<Project>(&plan.node)) {
      const Expr* expr = &project->exprs[column];
      while (std::holds_alternative<Cast>(expr->node)) expr = expr->args.data();
      const auto* read = std::get_if<ColumnRef>(&expr->node);
      return read != nullptr ? IsProcessingTime(plan.inputs[0], read->index)
                             : StampCalledBy(*expr) == StampKind::kProcessingTime;
    }
    if (Is<Let>(plan)) return IsProcessingTime(plan.inputs.back(), column);
    const auto* timed = std::get_if<Timed>(&plan.node);
    if (plan.inputs.empty() || Is<Aggregate>(plan) || (timed != nullptr && !PassesColumns(**timed)))
      return false;
    const uint32_t width = Width(plan.inputs[0]);
    if (column < width) return IsProcessingTime(plan.inputs[0], column);
    return plan.inputs.size() == 2 && Width(plan) == width + Width(plan.inputs[1]) &&
           IsProcessingTime(plan.inputs[1], column - width);
  }

  bool runs_once_;
  std::map<SharedId, const Plan*> shared_;
};

}  // namespace

Plan ResolveTimeJoins(Plan plan, bool runs_once) {
  bool has_any = false;
  ForEachNode(plan, [&](const Plan& node) {
    has_any = has_any || (Is<Timed>(node) && node.inputs.size() == 2);
  });
  if (!has_any) return plan;
  plan = HoistLets(std::move(plan));
  TimeJoinResolver(runs_once).Resolve(plan);
  return plan;
}

}  // namespace freshet
