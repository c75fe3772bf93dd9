#include "server/session/ddl.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/session/job_control.h"
#include "sql/optimizer/optimizer.h"

namespace freshet {
namespace {

// By id, so that each comes after those that it depends on.
using Relations = std::map<RelationId, RelationPtr>;

std::string Describe(const Relation& relation) {
  return fmt::format("{} {}", KindName(relation.kind), relation.name);
}

void AddLine(std::string& lines, const std::string& line) {
  if (!lines.empty()) lines += '\n';
  lines += line;
}

SqlError StillNeeded(const BoundDrop& drop, const Relations& dependents, const Relations& doomed) {
  std::string detail;
  for (const auto& [id, dependent] : dependents) {
    const auto needed = std::ranges::find_if(
        dependent->depends_on, [&](RelationId input) { return doomed.contains(input); });
    AddLine(detail,
            fmt::format("{} depends on {}", Describe(*dependent), Describe(*doomed.at(*needed))));
  }
  std::string message = "cannot drop desired object(s) because other objects depend on them";
  if (drop.relations.size() == 1) {
    message = fmt::format("cannot drop {} because other objects depend on it",
                          Describe(*drop.relations.front()));
  }
  return SqlError(SqlState::kDependentObjectsStillExist, std::move(message))
      .WithDetail(std::move(detail))
      .WithHint("Use DROP ... CASCADE to drop the dependent objects too.");
}

void NoticeCascade(const Relations& dependents, ClientOutput& output) {
  std::string lines;
  for (const auto& [id, dependent] : dependents) {
    AddLine(lines, "drop cascades to " + Describe(*dependent));
  }
  if (dependents.size() == 1) {
    output.Notice(std::move(lines));
    return;
  }
  output.Notify(pg::Severity::kNotice,
                SqlError(SqlState::kSuccess,
                         fmt::format("drop cascades to {} other objects", dependents.size()))
                    .WithDetail(std::move(lines)));
}

}  // namespace

void CreateRelation(const BoundCreate& create, const StatementContext& context) {
  // Asked first, so that a name that is taken costs no visit to a broker.
  if (context.view.catalog->Find(create.relation.schema, create.relation.name)) {
    const std::string message = fmt::format("relation \"{}\" already exists", create.relation.name);
    if (!create.if_not_exists) throw SqlError(SqlState::kDuplicateTable, message);
    context.output.Notify(pg::Severity::kNotice,
                          SqlError(SqlState::kDuplicateTable, message + ", skipping"));
    return;
  }

  const auto relation = std::make_shared<Relation>(create.relation);
  relation->id = context.services.coordinator.NewRelationId();
  if (relation->kind == RelationKind::kSource) {
    context.services.connector.Prepare(*relation, context.cancel);
  }
  if (!RunsAsJob(*relation)) {
    context.transaction.Add(relation);
    return;
  }
  PlanView(*relation);
  StartRequest start = PrepareStart(relation, context);
  context.transaction.Add(relation);
  StartJob(std::move(start), context);
}

void DropRelations(const BoundDrop& drop, const StatementContext& context) {
  for (const std::string& name : drop.skipped) {
    context.output.Notice(
        fmt::format("{} \"{}\" does not exist, skipping", KindName(drop.kind), name));
  }

  Relations doomed;
  for (const RelationPtr& named : drop.relations) doomed.emplace(named->id, named);
  Relations dependents;
  for (const RelationPtr& named : drop.relations) {
    for (const RelationPtr& dependent : context.view.catalog->Dependents(named->id)) {
      if (doomed.emplace(dependent->id, dependent).second) {
        dependents.emplace(dependent->id, dependent);
      }
    }
  }
  if (!dependents.empty()) {
    if (!drop.cascade) throw StillNeeded(drop, dependents, doomed);
    NoticeCascade(dependents, context.output);
  }
  for (auto newest = doomed.rbegin(); newest != doomed.rend(); ++newest) {
    context.transaction.Remove(newest->first);
  }
}

}  // namespace freshet
