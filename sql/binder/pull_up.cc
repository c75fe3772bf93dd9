#include "sql/binder/pull_up.h"

#include <algorithm>
#include <utility>

#include "sql/binder/columns.h"
#include "sql/binder/row_order.h"
#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

using Pulled = std::optional<Decorrelated>;

// Whether it has to wait until the terms have picked their rows.
bool MustWait(const Expr& expr) { return HasOuterColumns(expr) || MayFail(expr); }

// Makes a node's references to its input name columns of `rows.plan`. False if one must wait.
bool Retarget(std::span<uint32_t* const> columns, const Decorrelated& rows) {
  for (uint32_t* column : columns) {
    const auto* computed = std::get_if<ColumnRef>(&rows.outputs[*column].node);
    if (computed == nullptr) return false;
    *column = computed->index;
  }
  return true;
}

// If the terms keep or drop all rows alike that agree in some columns, makes sure that the plan has
// those, and gives the terms' references to them.
std::optional<std::vector<uint32_t*>> PartitionByTerms(Decorrelated& rows) {
  std::vector<uint32_t*> columns;
  for (Expr& term : rows.terms) {
    if (!ReadsColumns(term)) continue;
    if (!IsEqualityTerm(term) || std::ranges::all_of(term.args, ReadsColumns)) return std::nullopt;
    Expr& inner = term.args[ReadsColumns(term.args[0]) ? 0 : 1];
    if (MustWait(inner)) return std::nullopt;
    inner = ProvideValue(rows.plan, inner);
    columns.push_back(&std::get<ColumnRef>(inner.node).index);
  }
  return columns;
}

// For a node that has given the columns of `rows.plan` and then more, from `first` on.
Decorrelated WithNewColumns(Decorrelated rows, uint32_t first) {
  for (uint32_t column = first; column < Width(rows.plan); ++column) {
    rows.outputs.push_back(ColumnOf(rows.plan, column));
  }
  return rows;
}

class Puller {
 public:
  explicit Puller(ExpansionBudget& expansion) : expansion_(expansion) {}

  Pulled Pull(Plan plan, EmptyGroup empty_group = EmptyGroup::kKeep) {
    if (!Is<Project>(plan) && !IsCorrelated(plan)) {
      std::vector<Expr> outputs = ColumnsOf(plan);
      return Decorrelated{std::move(plan), std::move(outputs)};
    }
    if (Is<Limit>(plan)) return Pull(LimitAsTopN(std::move(plan)));
    if (Is<Let>(plan)) return ThroughLet(std::move(plan));
    if (plan.inputs.empty() || Is<UnionAll>(plan) || Is<Fixpoint>(plan) || Is<Timed>(plan))
      return std::nullopt;

    Pulled input = Pull(std::move(plan.inputs[0]));
    if (!input || Is<Sort>(plan)) return input;
    Decorrelated& rows = *input;
    if (Is<Filter>(plan)) return ThroughFilter(std::get<Filter>(plan.node), std::move(rows));
    if (Is<Project>(plan)) return ThroughProject(std::get<Project>(plan.node), std::move(rows));
    if (IsCrossJoin(plan)) return ThroughCrossJoin(std::move(rows), std::move(plan.inputs[1]));
    if (NodeHasOuterColumns(plan)) return std::nullopt;
    if (Is<Join>(plan)) return ThroughLeftInput(std::move(plan), std::move(rows));
    if (Is<Unnest>(plan)) return ThroughUnnest(std::move(plan), std::move(rows));
    if (Is<Window>(plan)) return ThroughPartitions<Window>(std::move(plan), std::move(rows));
    if (Is<TopN>(plan)) return ThroughPartitions<TopN>(std::move(plan), std::move(rows));
    return ThroughAggregate(std::get<Aggregate>(plan.node), std::move(rows), empty_group);
  }

 private:
  Expr Over(const Decorrelated& rows, Expr expr) {
    return expansion_.Copy(SubstituteColumns(std::move(expr), rows.outputs));
  }

  Pulled ThroughLet(Plan plan) {
    if (std::ranges::any_of(std::span(plan.inputs).first(plan.inputs.size() - 1), IsCorrelated)) {
      return std::nullopt;
    }
    Pulled rows = Pull(std::move(plan.inputs.back()));
    if (!rows) return std::nullopt;
    plan.types = rows->plan.types;
    plan.inputs.back() = std::move(rows->plan);
    rows->plan = std::move(plan);
    return rows;
  }

  Decorrelated ThroughFilter(const Filter& filter, Decorrelated rows) {
    std::vector<Expr> terms = std::exchange(rows.terms, {});
    for (Expr& term : SplitConjuncts(Over(rows, filter.predicate)))
      terms.push_back(std::move(term));
    std::vector<Expr> staying;
    for (Expr& term : GuardFailingTerms(std::move(terms), expansion_)) {
      const bool rises = HasOuterColumns(term) || (!rows.terms.empty() && MayFail(term));
      (rises ? rows.terms : staying).push_back(std::move(term));
    }
    if (!staying.empty()) rows.plan = MakeFilter(std::move(rows.plan), MakeAnd(std::move(staying)));
    return rows;
  }

  Decorrelated ThroughProject(const Project& project, Decorrelated rows) {
    std::vector<Expr> columns = ColumnsOf(rows.plan);
    std::vector<Expr> outputs;
    for (const Expr& expr : project.exprs) {
      Expr& output = outputs.emplace_back(Over(rows, expr));
      if (std::holds_alternative<ColumnRef>(output.node) || MustWait(output)) continue;
      Expr column = MakeColumn(static_cast<uint32_t>(columns.size()), output.type);
      columns.push_back(std::exchange(output, std::move(column)));
    }
    if (columns.size() > Width(rows.plan)) {
      rows.plan = MakeProject(std::move(rows.plan), std::move(columns));
    }
    rows.outputs = std::move(outputs);
    return rows;
  }

  Pulled ThroughCrossJoin(Decorrelated rows, Plan right_input) {
    Pulled right = Pull(std::move(right_input));
    if (!right) return std::nullopt;
    const uint32_t offset = Width(rows.plan);
    for (Expr& output : right->outputs) {
      rows.outputs.push_back(ShiftColumns(std::move(output), offset));
    }
    for (Expr& term : right->terms) rows.terms.push_back(ShiftColumns(std::move(term), offset));
    rows.plan = MakeJoin(std::move(rows.plan), std::move(right->plan));
    return rows;
  }

  Pulled ThroughLeftInput(Plan plan, Decorrelated rows) {
    Join& join = std::get<Join>(plan.node);
    Plan& right = plan.inputs[1];
    if (join.kind == JoinKind::kFull || !join.condition || IsCorrelated(right) || MayFail(right)) {
      return std::nullopt;
    }
    const uint32_t first = Width(rows.plan);
    std::vector<Expr> pair = rows.outputs;
    for (Expr& column : ColumnsOf(right)) pair.push_back(ShiftColumns(std::move(column), first));
    Expr condition = expansion_.Copy(SubstituteColumns(std::move(*join.condition), pair));
    if (MustWait(condition)) return std::nullopt;
    rows.plan = MakeJoin(join.kind, std::move(rows.plan), std::move(right), std::move(condition));
    return WithNewColumns(std::move(rows), first);
  }

  static Pulled ThroughUnnest(Plan plan, Decorrelated rows) {
    Unnest unnest = std::get<Unnest>(std::move(plan.node));
    std::vector<Type> elements;
    for (uint32_t& array : unnest.arrays) {
      elements.push_back(plan.types[rows.outputs.size() + elements.size()]);
      if (!Retarget(std::vector{&array}, rows)) return std::nullopt;
    }
    const uint32_t first = Width(rows.plan);
    rows.plan = MakeUnnest(std::move(rows.plan), std::move(unnest), elements);
    return WithNewColumns(std::move(rows), first);
  }

  template <typename Node>
  static Pulled ThroughPartitions(Plan plan, Decorrelated rows) {
    Node node = std::get<Node>(std::move(plan.node));
    const std::optional<std::vector<uint32_t*>> columns = PartitionByTerms(rows);
    if (!columns || !Retarget(ColumnsNamed(node), rows)) return std::nullopt;
    for (const uint32_t* column : *columns) node.partition.push_back(*column);
    const uint32_t first = Width(rows.plan);
    if constexpr (std::is_same_v<Node, Window>) {
      rows.plan = MakeWindow(std::move(rows.plan), std::move(node));
    } else {
      rows.plan = MakeTopN(std::move(rows.plan), std::move(node));
    }
    return WithNewColumns(std::move(rows), first);
  }

  static Pulled ThroughAggregate(Aggregate aggregate, Decorrelated rows, EmptyGroup empty_group) {
    if (aggregate.keys.empty() && empty_group == EmptyGroup::kKeep) return std::nullopt;
    const std::optional<std::vector<uint32_t*>> columns = PartitionByTerms(rows);
    if (!columns) return std::nullopt;
    for (uint32_t& key : aggregate.keys) {
      if (!Retarget(std::vector{&key}, rows)) return std::nullopt;
    }
    for (AggregateCall& call : aggregate.calls) {
      if (!Retarget(ColumnsNamed(call), rows)) return std::nullopt;
    }

    const auto own_keys = std::ssize(aggregate.keys);
    for (uint32_t* column : *columns) {
      aggregate.keys.push_back(
          std::exchange(*column, static_cast<uint32_t>(aggregate.keys.size())));
    }
    rows.plan =
        MakeAggregate(std::move(rows.plan), std::move(aggregate.keys), std::move(aggregate.calls));
    rows.outputs = ColumnsOf(rows.plan);
    const auto first_added = rows.outputs.begin() + own_keys;
    rows.outputs.erase(first_added, first_added + std::ssize(*columns));
    return rows;
  }

  ExpansionBudget& expansion_;
};

}  // namespace

std::optional<Decorrelated> PullUpCorrelation(Plan plan, EmptyGroup empty_group,
                                              ExpansionBudget& expansion) {
  // An expression that waits is copied to each of its readers.
  if (IsVolatile(plan)) return std::nullopt;
  return Puller(expansion).Pull(std::move(plan), empty_group);
}

}  // namespace freshet
