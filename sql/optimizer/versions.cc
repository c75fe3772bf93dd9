#include "sql/optimizer/versions.h"

#include <algorithm>
#include <utility>

#include "sql/expr/analyze.h"
#include "sql/expr/build.h"
#include "sql/optimizer/passes.h"
#include "sql/optimizer/terms.h"
#include "sql/optimizer/time_columns.h"
#include "sql/plan/build.h"
#include "sql/plan/expressions.h"
#include "sql/plan/time_nodes.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

SqlError NotVersioned(std::string detail) {
  return SqlError(SqlState::kInvalidObjectDefinition,
                  "the right side of a temporal join has no versions")
      .WithDetail(std::move(detail))
      .WithHint(
          "Join a table with a primary key and a watermark, or a view that keeps each key's last "
          "row by time. AS OF proctime() needs neither.");
}

uint32_t WatermarkedColumnOf(Plan& rows) {
  FrontierTable frontiers;
  TimeTracer tracer(frontiers);
  const TimeColumns times =
      tracer.Walk(rows, [&](const Plan& node, std::span<const TimeColumns> inputs) {
        return tracer.Trace(node, inputs);
      });
  const auto time = std::ranges::find(times, TimeRole::kEventTime, &TimeColumn::role);
  if (time == times.end()) throw NotVersioned("It has no watermark.");
  return time->column;
}

Versions KeyedVersions(Plan rows, std::vector<uint32_t> key, uint32_t time) {
  Versions versions{.key_part = std::vector<std::optional<size_t>>(Width(rows)), .time = time};
  for (size_t part = 0; part < key.size(); ++part) versions.key_part[key[part]] = part;
  versions.plan = std::move(rows);
  versions.key = std::move(key);
  return versions;
}

// A filter must not take a version away, since that would leave the one before it in force.
Versions WhereVersions(Versions versions, Expr predicate) {
  std::vector<Expr> exprs = ColumnsOf(versions.plan);
  if (versions.passes) predicate = MakeAnd({exprs[*versions.passes], std::move(predicate)});
  versions.passes = Width(versions.plan);
  exprs.push_back(MakeForm(Form::kCoalesce, {std::move(predicate), MakeBool(false)}));
  versions.plan = MakeProject(std::move(versions.plan), std::move(exprs));
  return versions;
}

Versions ProjectVersions(Versions versions, std::vector<Expr> exprs) {
  std::vector<std::optional<size_t>> key_part;
  for (Expr& expr : exprs) {
    const auto* column = std::get_if<ColumnRef>(&WithoutLosslessCasts(expr).node);
    key_part.push_back(column != nullptr ? versions.key_part[column->index] : std::nullopt);
    if (versions.passes && CanFail(expr))
      expr = MakeForm(Form::kCase,
                      {ColumnOf(versions.plan, *versions.passes), expr, MakeNull(expr.type)});
  }
  versions.key_part = std::move(key_part);
  const auto carry = [&](uint32_t& column) {
    exprs.push_back(
        ColumnOf(versions.plan, std::exchange(column, static_cast<uint32_t>(exprs.size()))));
  };
  std::ranges::for_each(versions.key, carry);
  carry(versions.time);
  for (SortKey& tie : versions.ties) carry(tie.column);
  if (versions.deleted) carry(*versions.deleted);
  if (versions.passes) carry(*versions.passes);
  versions.plan = MakeProject(std::move(versions.plan), std::move(exprs));
  return versions;
}

Versions VersionsOfTable(Plan table) {
  const Scan& scan = std::get<Scan>(table.node);
  std::vector<uint32_t> key;
  for (const uint32_t column : scan.layout.key) {
    const auto place = std::ranges::find(scan.columns, column);
    if (place != scan.columns.end() && std::ranges::count(scan.hidden, column) == 0)
      key.push_back(static_cast<uint32_t>(place - scan.columns.begin()));
  }
  if (scan.layout.arrangement != Arrangement::kKeyed || key.size() < scan.layout.key.size())
    throw NotVersioned("It has no primary key.");
  const uint32_t time = WatermarkedColumnOf(table);
  return KeyedVersions(std::move(table), std::move(key), time);
}

Versions VersionsOfChanges(const Changelog& changes, Plan rows) {
  if (!changes.key) throw NotVersioned("It has no primary key.");
  const uint32_t time = WatermarkedColumnOf(rows);
  Expr is_row = MakeNot(ColumnOf(rows, changes.deleted));
  Versions versions = KeyedVersions(std::move(rows), *changes.key, time);
  versions.deleted = changes.deleted;
  return WhereVersions(std::move(versions), std::move(is_row));
}

bool ReadsChangingRelation(const Plan& plan) {
  bool reads = false;
  ForEachNode(plan, [&](const Plan& node) {
    const auto* scan = std::get_if<Scan>(&node.node);
    reads = reads || TimeNodeOf<Changelog>(node) != nullptr ||
            (scan != nullptr && !scan->layout.append_only &&
             scan->layout.arrangement != Arrangement::kSource);
  });
  return reads;
}

Versions VersionsOfRanking(const TopN& top, Plan rows) {
  const bool keeps_last = top.count == MakeConstant(Value::Of<int64_t>(TypeId::kInt64, 1)) &&
                          !top.offset && top.ranking == WindowFunction::kRowNumber &&
                          !top.order.empty() && top.order[0].order.descending;
  if (!keeps_last) throw NotVersioned("Its ranking does not keep the last row of each key.");
  if (ReadsChangingRelation(rows)) throw NotVersioned("The rows that it ranks can change.");
  Versions versions = KeyedVersions(std::move(rows), top.partition, top.order[0].column);
  for (const auto& [column, order] : std::span(top.order).subspan(1))
    versions.ties.push_back({column, {!order.descending, !order.nulls_first}});
  return versions;
}

Versions VersionsBeneath(Plan plan) {
  if (Is<Scan>(plan)) return VersionsOfTable(std::move(plan));
  if (auto* project = std::get_if<Project>(&plan.node))
    return ProjectVersions(VersionsBeneath(std::move(plan.inputs[0])), std::move(project->exprs));
  if (auto* filter = std::get_if<Filter>(&plan.node))
    return WhereVersions(VersionsBeneath(std::move(plan.inputs[0])), std::move(filter->predicate));
  if (const auto* top = std::get_if<TopN>(&plan.node))
    return VersionsOfRanking(*top, std::move(plan.inputs[0]));
  if (const Changelog* changes = TimeNodeOf<Changelog>(plan))
    return VersionsOfChanges(*changes, std::move(plan.inputs[0]));
  throw NotVersioned("Its query does more than filter and compute the rows of such a relation.");
}

}  // namespace

Versions FindVersions(Plan side) {
  side = FoldPlanConstants(LiftProjections(std::move(side)));
  return VersionsBeneath(FindTopN(FoldPlanConstants(PushDownFilters(std::move(side), {}))));
}

}  // namespace freshet
