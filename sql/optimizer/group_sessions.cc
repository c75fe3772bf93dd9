// Aggregate(Sessions(rows)) becomes Sessions with calls, if each group is one session.
#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/window_groups.h"
#include "sql/plan/build.h"
#include "sql/plan/column_range.h"
#include "sql/plan/time_nodes.h"

namespace freshet {
namespace {

class SessionGrouper {
 public:
  explicit SessionGrouper(const Plan& source)
      : sessions_(*TimeNodeOf<Sessions>(source)), input_(source.inputs[0]) {}

  // `expr`, which is over the rows with their bounds, as one over the sessions, if it can be.
  std::optional<Expr> OverSessions(Expr expr) const {
    const auto keys = static_cast<uint32_t>(sessions_.partition.size());
    for (uint32_t key = 0; key < keys && !ReadsBounds(expr); ++key) {
      if (Defined(expr) == Defined(ColumnOf(input_, sessions_.partition[key])))
        return MakeColumn(key, expr.type);
    }
    if (const auto* column = std::get_if<ColumnRef>(&expr.node)) {
      if (!ReadsBounds(expr)) return std::nullopt;
      return MakeColumn(keys + column->index - Width(input_), expr.type);
    }
    for (Expr& arg : expr.args) {
      std::optional<Expr> moved = OverSessions(std::move(arg));
      if (!moved) return std::nullopt;
      arg = std::move(*moved);
    }
    return expr;
  }

  bool ReadsBounds(const Expr& expr) const {
    const std::vector<uint32_t> columns = ColumnsRead(expr);
    return !columns.empty() && columns.back() >= Width(input_);
  }

 private:
  // A key of the partition may have been computed both beneath the node and above it.
  Expr Defined(Expr expr) const {
    const auto* project = std::get_if<Project>(&input_.node);
    if (project == nullptr ||
        std::ranges::any_of(project->exprs, [](const Expr& each) { return IsVolatile(each); }))
      return expr;
    return SubstituteColumns(std::move(expr), project->exprs);
  }

  const Sessions& sessions_;
  const Plan& input_;
};

// Puts the keys and the terms in terms of the sessions. Returns false if they are not all such, or
// the keys do not tell the sessions apart.
bool MoveAboveSessions(WindowGrouping& grouping) {
  const SessionGrouper grouper(*grouping.source);
  for (const Expr& argument : grouping.arguments) {
    if (grouper.ReadsBounds(argument)) return false;
  }
  for (std::vector<Expr>* exprs : {&grouping.keys, &grouping.terms}) {
    for (Expr& expr : *exprs) {
      std::optional<Expr> moved = grouper.OverSessions(std::move(expr));
      if (!moved) return false;
      expr = std::move(*moved);
    }
  }
  const auto is_grouped = [&](uint32_t column) {
    return std::ranges::any_of(grouping.keys, [column](const Expr& key) {
      const auto* bare = std::get_if<ColumnRef>(&BareWindowBound(key).node);
      return bare != nullptr && bare->index == column;
    });
  };
  const size_t keys = TimeNodeOf<Sessions>(*grouping.source)->partition.size();
  return std::ranges::all_of(ColumnRange(keys), is_grouped) &&
         is_grouped(static_cast<uint32_t>(keys + 1));
}

bool CanKeepCalls(const Plan& source) {
  const Sessions* sessions = TimeNodeOf<Sessions>(source);
  if (sessions == nullptr || sessions->calls || !source.inputs[0].append_only) return false;
  // The partition's values are read back from its key, which does not keep their form.
  return std::ranges::none_of(sessions->partition, [&](uint32_t column) {
    return HasSeveralForms(source.types[column]) || source.types[column].id == TypeId::kNumeric;
  });
}

}  // namespace

Plan GroupSessions(Plan plan) {
  for (Plan& input : plan.inputs) input = GroupSessions(std::move(input));
  std::optional<WindowGrouping> grouping = FindWindowGrouping(plan);
  if (!grouping || !CanKeepCalls(*grouping->source) || !MoveAboveSessions(*grouping)) return plan;

  Sessions sessions = *TimeNodeOf<Sessions>(*grouping->source);
  const Type bound = grouping->source->types.back();
  Plan rows = std::move(grouping->source->inputs[0]);
  std::vector<Type> types;
  types.reserve(sessions.partition.size());
  for (const uint32_t column : sessions.partition) types.push_back(rows.types[column]);
  types.insert(types.end(), {bound, bound});

  std::vector<Expr> inputs = ColumnsOf(rows);
  std::vector<Expr> outputs = std::move(grouping->keys);
  std::vector<AggregateCall> calls = std::get<Aggregate>(plan.node).calls;
  for (size_t i = 0; i < calls.size(); ++i) {
    calls[i].argument = static_cast<uint32_t>(inputs.size());
    inputs.push_back(std::move(grouping->arguments[i]));
    types.push_back(plan.types[outputs.size()]);
    outputs.push_back(MakeColumn(static_cast<uint32_t>(types.size() - 1), types.back()));
  }
  sessions.calls = std::move(calls);
  rows =
      MakeTimeNode({std::move(sessions)}, MakeProject(std::move(rows), std::move(inputs)), types);
  return MakeProject(ApplyTerms(std::move(rows), std::move(grouping->terms)), std::move(outputs));
}

}  // namespace freshet
