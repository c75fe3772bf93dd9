// Aggregate(SpreadWindows(rows)) becomes Aggregate(SpreadWindows(Aggregate(rows))). The rows of a
// slice are those that are in the same windows, and so have the same first and last end.
#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/optimizer/window_groups.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

// A sum of floats is rounded once, so it is not the sum of its rounded parts.
bool CombinesExactly(AggregateKind kind, Type argument) {
  switch (kind) {
    case AggregateKind::kSum:
    case AggregateKind::kAvg:
      return argument.id != TypeId::kFloat32 && argument.id != TypeId::kFloat64;
    case AggregateKind::kCountRows:
    case AggregateKind::kCount:
    case AggregateKind::kMin:
    case AggregateKind::kMax:
    case AggregateKind::kBitAnd:
    case AggregateKind::kBitOr:
    case AggregateKind::kBitXor:
    case AggregateKind::kExists:
      return true;
    default:
      return false;
  }
}

// The call that combines the slices' results of `kind`.
AggregateKind CombiningKind(AggregateKind kind) {
  const bool counts = kind == AggregateKind::kCountRows || kind == AggregateKind::kCount;
  return counts ? AggregateKind::kSum : kind;
}

bool IsBoundOf(const Expr& key, std::string_view function, const Expr& end) {
  const Expr& bound = BareWindowBound(key);
  const auto* call = std::get_if<Call>(&bound.node);
  return call != nullptr && call->function->name == function && bound.args[0] == end;
}

class Slicer {
 public:
  Slicer(const Plan& aggregate, WindowGrouping grouping)
      : calls_(std::get<Aggregate>(aggregate.node).calls),
        types_(aggregate.types),
        grouping_(std::move(grouping)),
        end_(Width(*grouping_.source) - 1) {}

  bool IsByWindow(bool needs_both_bounds) const {
    const Expr end = ColumnOf(*grouping_.source, end_);
    bool has_end = false;
    bool has_start = false;
    bool has_period = false;  // Several windows share this start.
    for (const Expr& key : grouping_.keys) {
      has_end = has_end || BareWindowBound(key) == end;
      has_start = has_start || IsBoundOf(key, "window_start", end);
      has_period = has_period || IsBoundOf(key, "period_start", end);
    }
    return needs_both_bounds ? has_end && (has_start || has_period) : has_end || has_start;
  }

  bool CanSlice() const {
    for (const Expr& key : grouping_.keys) {
      if (ReadsEnd(key) && !ReadsOnlyEnd(key)) return false;
    }
    for (size_t i = 0; i < calls_.size(); ++i) {
      const Expr& argument = grouping_.arguments[i];
      if (ReadsEnd(argument) || !CombinesExactly(calls_[i].kind, argument.type)) return false;
    }
    return std::ranges::all_of(grouping_.terms,
                               [&](const Expr& term) { return ReadsOnlyEnd(term); });
  }

  Plan Slice() {
    const int64_t step = TimeNodeOf<SpreadWindows>(*grouping_.source)->step;
    Plan slices = GroupBySlice();
    const Type type = slices.types[0];
    return WithResults(
        GroupByWindow(MakeTimeNode({SpreadWindows{0, 1, step}}, std::move(slices), {&type, 1})));
  }

 private:
  bool ReadsEnd(const Expr& expr) const { return std::ranges::count(ColumnsRead(expr), end_) > 0; }
  bool ReadsOnlyEnd(const Expr& expr) const { return ColumnsRead(expr) == std::vector{end_}; }

  // Gives the two ends, the keys that are not of the window, and the parts.
  Plan GroupBySlice() {
    const SpreadWindows spread = *TimeNodeOf<SpreadWindows>(*grouping_.source);
    Plan rows = std::move(grouping_.source->inputs[0]);
    std::vector<Expr> exprs = {ColumnOf(rows, spread.first_end), ColumnOf(rows, spread.last_end)};
    for (const Expr& key : grouping_.keys) {
      if (!ReadsEnd(key)) exprs.push_back(key);
    }
    std::vector<uint32_t> keys = ColumnRange(exprs.size());
    for (size_t i = 0; i < calls_.size(); ++i) {
      const auto argument = static_cast<uint32_t>(exprs.size());
      exprs.push_back(grouping_.arguments[i]);
      if (calls_[i].kind == AggregateKind::kAvg) {
        parts_.push_back({AggregateKind::kSum, argument});
        parts_.push_back({AggregateKind::kCount, argument});
      } else {
        parts_.push_back({calls_[i].kind, argument});
      }
    }
    return MakeAggregate(MakeProject(std::move(rows), std::move(exprs)), std::move(keys), parts_);
  }

  // Gives the keys, and then the parts combined.
  Plan GroupByWindow(Plan spread) const {
    const std::vector<uint32_t> to_new_end(end_ + 1, Width(spread) - 1);
    Terms terms;
    for (const Expr& term : grouping_.terms) terms.push_back(RemapColumns(term, to_new_end));
    std::vector<Expr> exprs;
    uint32_t next = 2;
    exprs.reserve(grouping_.keys.size() + parts_.size());
    for (const Expr& key : grouping_.keys)
      exprs.push_back(ReadsEnd(key) ? RemapColumns(key, to_new_end) : ColumnOf(spread, next++));
    std::vector<AggregateCall> calls;
    for (const AggregateCall& part : parts_) {
      calls.push_back({CombiningKind(part.kind), static_cast<uint32_t>(exprs.size())});
      Expr result = ColumnOf(spread, next++);
      if (part.kind == AggregateKind::kExists)
        result = MakeForm(Form::kNullIf, {std::move(result), MakeBool(false)});
      exprs.push_back(std::move(result));
    }
    Plan rows = MakeProject(ApplyTerms(std::move(spread), std::move(terms)), std::move(exprs));
    return MakeAggregate(std::move(rows), ColumnRange(grouping_.keys.size()), std::move(calls));
  }

  Plan WithResults(Plan windows) const {
    std::vector<Expr> exprs = ColumnsOf(windows);
    exprs.resize(grouping_.keys.size());
    auto next = static_cast<uint32_t>(exprs.size());
    for (const AggregateCall& call : calls_) {
      Expr result = ColumnOf(windows, next++);
      if (call.kind == AggregateKind::kAvg) {
        Expr count = ColumnOf(windows, next++);
        if (result.type.id == TypeId::kInterval)
          count = MakeCast(std::move(count), TypeId::kFloat64);
        result = MakeCall("/", std::move(result), std::move(count));
      }
      const Type type = types_[exprs.size()];
      exprs.push_back(MakeCast(std::move(result), type));
    }
    return MakeProject(std::move(windows), std::move(exprs));
  }

  const std::vector<AggregateCall>& calls_;
  std::span<const Type> types_;
  WindowGrouping grouping_;
  uint32_t end_;                      // The column that the SpreadWindows adds.
  std::vector<AggregateCall> parts_;  // What is kept of each slice.
};

}  // namespace

Plan SliceWindows(Plan plan, bool needs_both_bounds) {
  for (Plan& input : plan.inputs) input = SliceWindows(std::move(input), needs_both_bounds);
  std::optional<WindowGrouping> grouping = FindWindowGrouping(plan);
  if (!grouping || TimeNodeOf<SpreadWindows>(*grouping->source) == nullptr) return plan;
  Slicer slicer(plan, std::move(*grouping));
  if (!slicer.IsByWindow(needs_both_bounds) || !slicer.CanSlice()) return plan;
  return slicer.Slice();
}

}  // namespace freshet
