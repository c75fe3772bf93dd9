// Chooses how each Scan finds its rows. There are no statistics, so the path that the query says
// most about wins: equalities count most, then a list, a wanted order, and bounds.
#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/functions/function.h"
#include "sql/optimizer/access_path.h"
#include "sql/optimizer/passes.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

// The order that a Sort wants, over the columns of a node beneath it.
struct Order {
  std::vector<Expr> values;
  std::vector<SortOrder> directions;
  bool is_limited = false;
  bool is_for_extreme = false;  // Of min or max. NULLs are filtered out, and may be at either end.
};

// What the conditions and the order make of one path.
struct Search {
  auto Merit() const {
    const bool has_choices = !search.choices.empty();
    const int bounds = (search.least ? 1 : 0) + (search.greatest ? 1 : 0);
    return std::tuple(names_one_row, prefix.size(), has_choices, saves_reading, bounds,
                      finds_extreme);
  }

  const AccessPath* path = nullptr;
  std::vector<Expr> prefix;
  KeySearch search;
  Terms rest;  // Those that `prefix` does not stand for.
  bool names_one_row = false;
  bool saves_reading = false;  // Its order lets a LIMIT stop early.
  bool finds_extreme = false;
};

class PathMatcher {
 public:
  PathMatcher(const Scan& scan, const Terms& terms, const Order* order)
      : scan_(scan),
        terms_(terms),
        order_(order),
        may_be_guarded_(!std::ranges::all_of(terms, ReadsColumns)) {}

  Search Match(const AccessPath& path) const;

 private:
  // A key is computed before any term runs, so it would escape the guard in $1 <> 0 AND id = 9 /
  // $1.
  bool IsKnownBeforehand(const Expr& value) const {
    return !ReadsColumns(value) && !IsVolatile(value) && !(may_be_guarded_ && CanFail(value));
  }

  // The side of a comparison that is compared with `part`.
  std::optional<size_t> SideOfValue(const Expr& term, const AccessPath::Part& part) const;
  bool TakeEquality(const AccessPath::Part& part, Search& found) const;
  void NarrowBy(const Expr& term, const AccessPath::Part& part, KeySearch& search) const;
  bool GivesOrder(const AccessPath& path, size_t fixed_parts, bool backward) const;

  const Scan& scan_;
  const Terms& terms_;
  const Order* order_;
  bool may_be_guarded_;
};

Search PathMatcher::Match(const AccessPath& path) const {
  Search found{.path = &path, .rest = terms_};
  while (found.prefix.size() < path.key.size() &&
         TakeEquality(path.key[found.prefix.size()], found)) {
  }
  if (found.prefix.size() < path.key.size()) {
    for (const Expr& term : found.rest) NarrowBy(term, path.key[found.prefix.size()], found.search);
    if (!found.search.choices.empty()) found.search.least = found.search.greatest = std::nullopt;
  } else {
    found.names_one_row = path.is_unique;
  }
  if (order_ == nullptr || found.names_one_row) return found;

  const bool forward = GivesOrder(path, found.prefix.size(), /*backward=*/false);
  found.search.backward = !forward && GivesOrder(path, found.prefix.size(), /*backward=*/true);
  found.search.ordered = forward || found.search.backward;
  found.saves_reading = found.search.ordered && order_->is_limited;
  found.finds_extreme = found.search.ordered && order_->is_for_extreme;
  return found;
}

std::optional<size_t> PathMatcher::SideOfValue(const Expr& term,
                                               const AccessPath::Part& part) const {
  if (term.args.size() != 2 || term.args[0].type.id != term.args[1].type.id) return std::nullopt;
  for (const size_t side : {1U, 0U}) {
    if (IsKnownBeforehand(term.args[side]) && IsKeyPart(term.args[1 - side], scan_, part))
      return side;
  }
  return std::nullopt;
}

bool PathMatcher::TakeEquality(const AccessPath::Part& part, Search& found) const {
  for (auto term = found.rest.begin(); term != found.rest.end(); ++term) {
    const std::optional<size_t> side = IsEquality(*term) ? SideOfValue(*term, part) : std::nullopt;
    if (!side) continue;
    found.prefix.push_back(std::move(term->args[*side]));
    found.rest.erase(term);
    return true;
  }
  return false;
}

void PathMatcher::NarrowBy(const Expr& term, const AccessPath::Part& part,
                           KeySearch& search) const {
  if (IsForm(term, Form::kIn) && IsKeyPart(term.args[0], scan_, part)) {
    const auto choices = std::span(term.args).subspan(1);
    if (std::ranges::all_of(choices,
                            [this](const Expr& value) { return IsKnownBeforehand(value); }))
      search.choices.assign(choices.begin(), choices.end());
    return;
  }
  const auto* call = std::get_if<Call>(&term.node);
  if (call == nullptr) return;
  const std::string& symbol = call->function->name;
  if (symbol == "= any" && IsKeyPart(term.args[0], scan_, part) && IsKnownBeforehand(term.args[1]))
    search.choices = {term.args[1]};
  const bool is_less = symbol == "<" || symbol == "<=";
  if (!is_less && symbol != ">" && symbol != ">=") return;
  if (const std::optional<size_t> side = SideOfValue(term, part))
    (is_less == (*side == 1) ? search.greatest : search.least) = term.args[*side];
}

bool PathMatcher::GivesOrder(const AccessPath& path, size_t fixed_parts, bool backward) const {
  size_t next = fixed_parts;
  for (size_t i = 0; i < order_->values.size(); ++i) {
    const auto is_wanted = [&](const AccessPath::Part& part) {
      return IsKeyPart(order_->values[i], scan_, part);
    };
    if (std::ranges::any_of(std::span(path.key).first(next), is_wanted)) continue;
    if (next == path.key.size()) return path.index == nullptr;  // No two rows are left tied.
    const AccessPath::Part& part = path.key[next++];
    SortOrder wanted = order_->directions[i];
    if (backward) wanted = {!wanted.descending, !wanted.nulls_first};
    if (!is_wanted(part) || part.order.descending != wanted.descending) return false;
    const bool has_nulls = part.may_be_null && !order_->is_for_extreme;
    if (has_nulls && part.order.nulls_first != wanted.nulls_first) return false;
  }
  return true;
}

bool ReadsOneScan(const Plan& plan) {
  return Is<Filter>(plan) || Is<Project>(plan) ? ReadsOneScan(plan.inputs[0]) : Is<Scan>(plan);
}

class KeyUser {
 public:
  explicit KeyUser(const Catalog* catalog) : catalog_(catalog) {}

  // Returns whether the rows now come in `order`, which may be null.
  bool Visit(Plan& plan, const Order* order, bool is_limited) const;

 private:
  bool ChoosePath(Plan& plan, const Order* order) const;
  void VisitSort(Plan& plan, bool is_limited) const;
  bool ReadOnlyExtremes(Plan& plan) const;

  const Catalog* catalog_;
};

bool KeyUser::Visit(Plan& plan, const Order* order, bool is_limited) const {
  if (Is<Scan>(plan) || (Is<Filter>(plan) && Is<Scan>(plan.inputs[0])))
    return ChoosePath(plan, order);
  if (Is<Filter>(plan)) return Visit(plan.inputs[0], order, is_limited);
  if (const auto* project = std::get_if<Project>(&plan.node)) {
    if (order == nullptr) return Visit(plan.inputs[0], nullptr, is_limited);
    Order beneath = *order;
    for (Expr& value : beneath.values) value = SubstituteColumns(std::move(value), project->exprs);
    return Visit(plan.inputs[0], &beneath, is_limited);
  }
  if (Is<Sort>(plan)) {
    VisitSort(plan, is_limited);
    return false;
  }
  if (Is<Aggregate>(plan) && ReadOnlyExtremes(plan)) return false;
  const auto* limit = std::get_if<Limit>(&plan.node);
  for (Plan& input : plan.inputs) Visit(input, nullptr, limit != nullptr && limit->count);
  return false;
}

void KeyUser::VisitSort(Plan& plan, bool is_limited) const {
  Order order{.is_limited = is_limited};
  for (const SortKey& key : std::get<Sort>(plan.node).keys) {
    order.values.push_back(ColumnOf(plan.inputs[0], key.column));
    order.directions.push_back(key.order);
  }
  if (!Visit(plan.inputs[0], &order, /*is_limited=*/false)) return;
  Plan input = std::move(plan.inputs[0]);
  plan = std::move(input);
}

// Where all calls are min or max and keys give their orders, the Aggregate needs one row for each.
bool KeyUser::ReadOnlyExtremes(Plan& plan) const {
  const Aggregate& aggregate = std::get<Aggregate>(plan.node);
  Plan& input = plan.inputs[0];
  if (!aggregate.keys.empty() || aggregate.calls.empty()) return false;
  if (!ReadsOneScan(input) || IsVolatile(input)) return false;

  std::vector<Plan> extremes;
  extremes.reserve(aggregate.calls.size());
  for (const AggregateCall& call : aggregate.calls) {
    const bool is_max = call.kind == AggregateKind::kMax;
    if (call.filter || (!is_max && call.kind != AggregateKind::kMin)) return false;
    const Expr value = ColumnOf(input, call.argument);
    const Order order{
        .values = {value}, .directions = {{.descending = is_max}}, .is_for_extreme = true};
    Plan rows = input;
    if (!Visit(rows, &order, /*is_limited=*/false)) return false;
    rows = MakeFilter(std::move(rows), MakeNot(MakeForm(Form::kIsNull, {value})));
    const Expr one = MakeConstant(Value::Of(TypeId::kInt64, int64_t{1}));
    extremes.push_back(MakeLimit(std::move(rows), one, std::nullopt));
  }
  input = extremes.size() == 1 ? std::move(extremes[0]) : MakeUnionAll(std::move(extremes));
  return true;
}

bool KeyUser::ChoosePath(Plan& plan, const Order* order) const {
  const auto* filter = std::get_if<Filter>(&plan.node);
  if (filter == nullptr && order == nullptr) return false;
  Plan& leaf = filter != nullptr ? plan.inputs[0] : plan;
  Scan& scan = std::get<Scan>(leaf.node);
  const Terms terms = filter != nullptr ? SplitConjuncts(filter->predicate) : Terms();

  const std::vector<AccessPath> paths = AccessPathsOf(scan, terms, catalog_);
  const PathMatcher matcher(scan, terms, order);
  Search best;
  for (const AccessPath& path : paths) {
    Search found = matcher.Match(path);
    if (path.index == nullptr || found.Merit() > best.Merit()) best = std::move(found);
  }
  if (best.path == nullptr) return false;

  const bool is_ordered = best.search.ordered;
  const RelationPtr& index = best.path->index;
  scan.key_prefix = std::move(best.prefix);
  scan.search = std::move(best.search);
  if (index != nullptr && !ReadInstead(*index, scan)) FetchThrough(*index, scan);
  plan = ApplyTerms(Plan(std::move(leaf)), std::move(best.rest));
  return is_ordered;
}

}  // namespace

Plan UseKeys(Plan plan, const Catalog* catalog) {
  KeyUser(catalog).Visit(plan, nullptr, /*is_limited=*/false);
  return plan;
}

}  // namespace freshet
