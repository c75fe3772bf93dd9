#include "sql/binder/outer_rows.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "sql/binder/correlation.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

// A column of shared rows. `let` is null until the Let that names them has been found.
struct Origin {
  bool operator==(const Origin&) const = default;

  SharedId id;
  uint32_t column;
  const Plan* let = nullptr;
};

bool Names(const Plan& let, SharedId id) {
  return std::ranges::count(std::get<Let>(let.node).ids, id) > 0;
}

// Where a column is copied from, if dropping rows there drops just their copies here.
std::optional<Origin> Trace(const Plan& plan, uint32_t column) {
  if (const auto* get = std::get_if<Get>(&plan.node)) return Origin{get->id, get->columns[column]};
  if (const auto* project = std::get_if<Project>(&plan.node)) {
    const auto* copied = std::get_if<ColumnRef>(&project->exprs[column].node);
    return copied != nullptr ? Trace(plan.inputs[0], copied->index) : std::nullopt;
  }
  if (Is<Let>(plan)) {
    std::optional<Origin> origin = Trace(plan.inputs.back(), column);
    if (origin && origin->let == nullptr && Names(plan, origin->id)) origin->let = &plan;
    return origin;
  }
  if (Is<UnionAll>(plan)) {
    const std::optional<Origin> origin = Trace(plan.inputs[0], column);
    const auto agrees = [&](const Plan& input) { return Trace(input, column) == origin; };
    return std::ranges::all_of(std::span(plan.inputs).subspan(1), agrees) ? origin : std::nullopt;
  }
  const auto* join = std::get_if<Join>(&plan.node);
  const bool copies_first_input = Is<Filter>(plan) || Is<Sort>(plan) || Is<Unnest>(plan) ||
                                  (join != nullptr && join->kind != JoinKind::kFull);
  if (!copies_first_input) return std::nullopt;
  const uint32_t width = Width(plan.inputs[0]);
  if (column < width) return Trace(plan.inputs[0], column);
  return IsCrossJoin(plan) ? Trace(plan.inputs[1], column - width) : std::nullopt;
}

// Works from the root down, and comes to shared rows after their readers. A WITH query with one
// reader takes terms too, since it may hold such rows.
class TermMover {
 public:
  explicit TermMover(std::map<SharedId, size_t> readers) : readers_(std::move(readers)) {}

  void Visit(Plan& plan) {
    if (Is<Let>(plan)) return VisitLet(plan);
    if (Is<Filter>(plan)) return VisitFilter(plan);
    for (Plan& input : plan.inputs) Visit(input);
  }

 private:
  struct Binding {
    SharedId id;
    const Plan* let;  // Null where the rows cannot take terms.
  };

  void VisitLet(Plan& plan) {
    const std::vector<SharedId>& ids = std::get<Let>(plan.node).ids;
    const size_t outer_bindings = bindings_.size();
    for (const SharedId id : ids) bindings_.push_back({id, &plan});
    Visit(plan.inputs.back());
    // A domain may filter the outer rows for itself alone.
    bindings_.push_back({kOuterRows, nullptr});
    for (size_t i = ids.size(); i-- > 0;) {
      if (auto moved = moved_.extract({&plan, ids[i]})) {
        AddTerms(std::move(moved.mapped()), plan.inputs[i]);
      }
      Visit(plan.inputs[i]);
    }
    bindings_.resize(outer_bindings);
    may_fail_.erase(&plan);
  }

  static void AddTerms(std::vector<Expr> terms, Plan& rows) {
    if (auto* filter = std::get_if<Filter>(&rows.node)) {
      terms.insert(terms.begin(), std::move(filter->predicate));
      filter->predicate = MakeAnd(std::move(terms));
    } else {
      rows = MakeFilter(std::move(rows), MakeAnd(std::move(terms)));
    }
  }

  void VisitFilter(Plan& plan) {
    Expr& predicate = std::get<Filter>(plan.node).predicate;
    std::vector<Expr> terms = SplitConjuncts(std::move(predicate));
    std::vector<Expr> staying;
    // Each goes before those moved so far, which ran after it and which it may guard.
    for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
      if (!TryMove(*term, plan.inputs[0])) staying.push_back(std::move(*term));
    }
    Visit(plan.inputs[0]);
    if (staying.empty()) {
      plan = Plan(std::move(plan.inputs[0]));
    } else {
      std::ranges::reverse(staying);
      predicate = MakeAnd(std::move(staying));
    }
  }

  bool TryMove(const Expr& term, const Plan& input) {
    if (VolatilityOf(term) == Volatility::kVolatile) return false;
    std::optional<Origin> rows;
    std::vector<uint32_t> places(Width(input));
    for (const uint32_t column : ColumnsRead(term)) {
      const std::optional<Origin> origin = Trace(input, column);
      if (!origin || (rows && (rows->id != origin->id || rows->let != origin->let))) return false;
      rows = origin;
      places[column] = origin->column;
    }
    if (!rows) return false;
    const Plan* let = rows->let != nullptr ? rows->let : FindLet(rows->id);
    if (let == nullptr || !Takes(*let, rows->id, term)) return false;
    std::vector<Expr>& moved = moved_[{let, rows->id}];
    moved.insert(moved.begin(), RemapColumns(term, places));
    return true;
  }

  const Plan* FindLet(SharedId id) const {
    const auto found = std::find_if(bindings_.rbegin(), bindings_.rend(),
                                    [id](const Binding& binding) { return binding.id == id; });
    return found != bindings_.rend() ? found->let : nullptr;
  }

  // A term that can fail would run on more rows, and a correlated one would force a domain on the
  // query around it. So those move only where that may prevent a failure.
  bool Takes(const Plan& let, SharedId id, const Expr& term) {
    const bool is_harmless = !MayFail(term) && !HasOuterColumns(term);
    if (id != kOuterRows) return is_harmless && readers_.at(id) == 1;
    if (is_harmless) return true;
    const auto [known, is_new] = may_fail_.try_emplace(&let);
    if (is_new) known->second = MayFail(let);
    return known->second;
  }

  std::map<SharedId, size_t> readers_;
  std::vector<Binding> bindings_;                                        // The innermost is last.
  std::map<std::pair<const Plan*, SharedId>, std::vector<Expr>> moved_;  // By Let and id.
  std::map<const Plan*, bool> may_fail_;                                 // By Let.
};

}  // namespace

void FilterOuterRows(Plan& plan) {
  std::map<SharedId, size_t> readers;
  ForEachNode(plan, [&readers](const Plan& node) {
    if (const auto* get = std::get_if<Get>(&node.node)) ++readers[get->id];
  });
  if (readers.contains(kOuterRows)) TermMover(std::move(readers)).Visit(plan);
}

}  // namespace freshet
