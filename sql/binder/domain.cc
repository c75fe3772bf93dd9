#include "sql/binder/domain.h"

#include <algorithm>
#include <map>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/row_order.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// Rewrites a plan from its leaves up. A node that has been rewritten gives its own columns and then
// the domain's. One that does not depend on the domain is left as it is.
class DomainPusher {
 public:
  DomainPusher(const Domain& domain, ExpansionBudget& expansion)
      : domain_(domain),
        width_(static_cast<uint32_t>(domain.types.size())),
        expansion_(expansion) {}

  // Returns whether `plan` was rewritten.
  bool Push(Plan& plan, EmptyGroup empty_group = EmptyGroup::kKeep) {
    if (Is<Let>(plan)) return PushIntoLet(plan);
    if (Is<Fixpoint>(plan)) return PushIntoFixpoint(plan);
    if (Is<Limit>(plan)) {
      if (!MayDepend(plan)) return false;
      plan = LimitAsTopN(std::move(plan));
    }
    std::vector<bool> rewritten;
    rewritten.reserve(plan.inputs.size());
    for (Plan& input : plan.inputs) rewritten.push_back(Push(input));
    if (!NodeDepends(plan) && std::ranges::count(rewritten, true) == 0) return false;
    if (Is<Timed>(plan)) {
      throw SqlError(SqlState::kFeatureNotSupported,
                     "a window, pattern or join by time cannot refer to an enclosing query");
    }

    if (Is<Join>(plan)) {
      plan = RewriteJoin(std::move(plan), rewritten[0], rewritten[1]);
    } else {
      for (size_t i = 0; i < plan.inputs.size(); ++i) {
        if (!rewritten[i]) Attach(plan.inputs[i]);
      }
      plan = Rewrite(std::move(plan), empty_group);
    }
    expansion_.Spend(Width(plan));
    return true;
  }

  // For a plan that was not rewritten: repeats its rows for each member.
  void Attach(Plan& plan) const {
    plan = IsSingleRow(plan) ? ReadDomain() : MakeJoin(std::move(plan), ReadDomain());
  }

 private:
  Plan ReadDomain() const { return MakeGet(domain_.id, domain_.types); }

  bool NodeDepends(const Plan& plan) {
    if (const auto* get = std::get_if<Get>(&plan.node)) {
      const std::vector<bool>& meanings = is_rewritten_[get->id];
      return !meanings.empty() && meanings.back();
    }
    const bool runs_on_rows = Is<Project>(plan) || Is<Values>(plan) || Is<Filter>(plan);
    return NodeHasOuterColumns(plan) ||
           (domain_.guards_failures && runs_on_rows && NodeMayFail(plan));
  }

  bool MayDepend(const Plan& plan) {
    return NodeDepends(plan) ||
           std::ranges::any_of(plan.inputs, [this](const Plan& input) { return MayDepend(input); });
  }

  // Makes `expr` read its arguments from the domain's columns, which start at `first`.
  Expr ReadArguments(Expr expr, uint32_t first) {
    if (std::holds_alternative<OuterColumn>(expr.node)) {
      return ShiftColumns(expansion_.Copy(domain_.arguments[OuterIndex(expr)]), first);
    }
    for (Expr& arg : expr.args) arg = ReadArguments(std::move(arg), first);
    return expr;
  }

  Expr DomainColumn(uint32_t first, uint32_t index) const {
    return MakeColumn(first + index, domain_.types[index]);
  }

  std::vector<Expr> SameMember(uint32_t first, uint32_t second) const {
    std::vector<Expr> terms;
    terms.reserve(width_);
    for (uint32_t i = 0; i < width_; ++i) {
      terms.push_back(
          MakeForm(Form::kNotDistinct, {DomainColumn(first, i), DomainColumn(second, i)}));
    }
    return terms;
  }

  Plan MoveDomainLast(Plan plan, uint32_t first) const {
    std::vector<uint32_t> columns;
    AppendRange(0, first, columns);
    AppendRange(first + width_, Width(plan), columns);
    AppendRange(first, first + width_, columns);
    return MakeSelection(std::move(plan), columns);
  }

  Plan ProjectWithDomain(Plan input, std::vector<Expr> exprs) {
    const uint32_t first = Width(input) - width_;
    for (Expr& expr : exprs) expr = ReadArguments(std::move(expr), first);
    for (uint32_t i = 0; i < width_; ++i) exprs.push_back(DomainColumn(first, i));
    return MakeProject(std::move(input), std::move(exprs));
  }

  // A term that reads the domain's one column, which is true, cannot be moved beneath its join.
  void WaitForDomain(std::vector<Expr>& terms, uint32_t first) const {
    for (Expr& term : terms) {
      if (!MayFail(term) || MayBeJoinKey(term)) continue;
      term = MakeWhen(DomainColumn(first, 0), std::move(term));
    }
  }

  // For a node whose inputs all have the domain's columns.
  Plan Rewrite(Plan plan, EmptyGroup empty_group) {
    if (auto* values = std::get_if<Values>(&plan.node)) return RewriteValues(std::move(*values));
    if (const auto* get = std::get_if<Get>(&plan.node)) {
      plan.types.insert(plan.types.end(), domain_.types.begin(), domain_.types.end());
      return MakeGet(get->id, std::move(plan.types));
    }
    if (Is<UnionAll>(plan)) return MakeUnionAll(std::move(plan.inputs));

    Plan input = std::move(plan.inputs.at(0));
    const uint32_t first = Width(input) - width_;
    if (auto* filter = std::get_if<Filter>(&plan.node)) {
      std::vector<Expr> terms = SplitConjuncts(std::move(filter->predicate));
      if (domain_.guards_failures) WaitForDomain(terms, first);
      Expr predicate = MakeAnd(GuardFailingTerms(std::move(terms), expansion_));
      return MakeFilter(std::move(input), ReadArguments(std::move(predicate), first));
    }
    if (auto* project = std::get_if<Project>(&plan.node)) {
      return ProjectWithDomain(std::move(input), std::move(project->exprs));
    }
    if (auto* aggregate = std::get_if<Aggregate>(&plan.node)) {
      return RewriteAggregate(std::move(*aggregate), std::move(input), empty_group);
    }
    if (auto* window = std::get_if<Window>(&plan.node)) {
      AppendRange(first, Width(input), window->partition);
      return MoveDomainLast(MakeWindow(std::move(input), std::move(*window)), first);
    }
    if (auto* top = std::get_if<TopN>(&plan.node)) {
      AppendRange(first, Width(input), top->partition);
      return MakeTopN(std::move(input), std::move(*top));
    }
    if (const auto* unnest = std::get_if<Unnest>(&plan.node)) {
      const auto elements = std::span(plan.types).subspan(first, unnest->arrays.size());
      return MoveDomainLast(MakeUnnest(std::move(input), *unnest, elements), first);
    }
    return input;  // Of a Sort. Whatever needs its order has taken its keys by now.
  }

  Plan RewriteValues(Values values) {
    std::vector<Plan> rows;
    rows.reserve(values.rows.size());
    for (std::vector<Expr>& row : values.rows) {
      rows.push_back(ProjectWithDomain(ReadDomain(), std::move(row)));
    }
    return rows.size() == 1 ? std::move(rows.front()) : MakeUnionAll(std::move(rows));
  }

  Plan RewriteAggregate(Aggregate aggregate, Plan input, EmptyGroup empty_group) {
    const auto own_keys = static_cast<uint32_t>(aggregate.keys.size());
    AppendRange(Width(input) - width_, Width(input), aggregate.keys);
    Plan groups = MakeAggregate(std::move(input), std::move(aggregate.keys), aggregate.calls);
    if (own_keys > 0 || empty_group == EmptyGroup::kMayOmit) {
      return MoveDomainLast(std::move(groups), own_keys);
    }
    Plan padded =
        MakeJoin(JoinKind::kLeft, ReadDomain(), std::move(groups), MakeAnd(SameMember(0, width_)));
    std::vector<Expr> columns;
    for (uint32_t i = 0; i < aggregate.calls.size(); ++i) {
      columns.push_back(OrEmptyGroup(aggregate.calls[i], ColumnOf(padded, 2 * width_ + i)));
    }
    for (uint32_t i = 0; i < width_; ++i) columns.push_back(DomainColumn(0, i));
    return MakeProject(std::move(padded), std::move(columns));
  }

  Plan RewriteJoin(Plan plan, bool left_has_domain, bool right_has_domain) {
    Join& join = std::get<Join>(plan.node);
    Plan& left = plan.inputs[0];
    Plan& right = plan.inputs[1];
    if (join.kind == JoinKind::kInner && !left_has_domain) {
      return MakeJoin(std::move(left), std::move(right));
    }
    // A side whose rows come out without a match must be there for each member.
    if (!left_has_domain) Attach(left);
    if (join.kind == JoinKind::kFull && !std::exchange(right_has_domain, true)) Attach(right);

    const uint32_t left_domain = Width(left) - width_;
    const uint32_t right_domain = Width(left) + Width(right) - (right_has_domain ? width_ : 0);
    std::vector<Expr> terms;
    if (right_has_domain) terms = SameMember(left_domain, right_domain);
    if (join.condition) {
      std::vector<uint32_t> places;
      AppendRange(0, left_domain, places);
      AppendRange(Width(left), right_domain, places);
      terms.push_back(ReadArguments(RemapColumns(std::move(*join.condition), places), left_domain));
    }
    Plan joined = MakeJoin(join.kind, std::move(left), std::move(right), MakeAnd(std::move(terms)));

    std::vector<Expr> columns;
    for (uint32_t i = 0; i < Width(plan); ++i) {
      columns.push_back(ColumnOf(joined, i < left_domain ? i : i + width_));
    }
    for (uint32_t i = 0; i < width_; ++i) {
      Expr& member = columns.emplace_back(DomainColumn(left_domain, i));
      if (join.kind != JoinKind::kFull) continue;
      member = MakeForm(Form::kCoalesce, {member, DomainColumn(right_domain, i)});
    }
    return MakeProject(std::move(joined), std::move(columns));
  }

  bool PushIntoLet(Plan& plan) {
    const std::vector<SharedId>& ids = std::get<Let>(plan.node).ids;
    for (size_t i = 0; i < ids.size(); ++i) {
      const bool rewritten = Push(plan.inputs[i]);
      is_rewritten_[ids[i]].push_back(rewritten);
    }
    const bool rewritten = Push(plan.inputs.back());
    for (const SharedId id : ids) is_rewritten_[id].pop_back();
    plan.types = plan.inputs.back().types;
    return rewritten;
  }

  bool PushIntoFixpoint(Plan& plan) {
    if (!MayDepend(plan)) return false;
    const SharedId id = std::get<Fixpoint>(plan.node).id;
    if (!Push(plan.inputs[0])) Attach(plan.inputs[0]);
    is_rewritten_[id].push_back(true);
    if (!Push(plan.inputs[1])) Attach(plan.inputs[1]);
    is_rewritten_[id].pop_back();
    plan.types = plan.inputs[0].types;
    return true;
  }

  const Domain& domain_;
  uint32_t width_;
  ExpansionBudget& expansion_;
  std::map<SharedId, std::vector<bool>> is_rewritten_;  // The innermost meaning is last.
};

}  // namespace

Plan RunForDomain(Plan plan, const Domain& domain, EmptyGroup empty_group,
                  ExpansionBudget& expansion) {
  DomainPusher pusher(domain, expansion);
  if (!pusher.Push(plan, empty_group)) pusher.Attach(plan);
  return plan;
}

}  // namespace freshet
