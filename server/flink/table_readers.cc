#include "server/flink/table_readers.h"

#include <memory>

#include "server/coordinator/requests.h"
#include "server/ddl/ddl.h"
#include "server/flink/flink_settings.h"
#include "server/flink/own_sources.h"
#include "server/statement/reading.h"
#include "server/statement/session_state.h"
#include "sql/optimizer/optimizer.h"

namespace freshet {
namespace {

struct StatementWithSources {
  StatementWithSources(CompiledStatement compiled, OwnSources::Reader reader,
                       const StatementContext& context)
      : sources(reader, context), statement(std::move(compiled)) {}

  OwnSources sources;
  CompiledStatement statement;
};

}  // namespace

std::pair<CompiledPtr, StatementContext> WithOwnSources(const CompiledStatement& compiled,
                                                        const StatementContext& context) {
  const bool subscribes = SubscriptionOf(compiled.bound) != nullptr;
  const auto owner = std::make_shared<StatementWithSources>(
      compiled, subscribes ? OwnSources::Reader::kSubscription : OwnSources::Reader::kQuery,
      context);
  CompiledStatement& statement = owner->statement;
  if (subscribes) owner->sources.Substitute(std::get<BoundQuery>(statement.bound).plan);
  for (Plan* plan : ExecutedPlans(statement.bound)) {
    owner->sources.Substitute(*plan);
    *plan = OptimizeQuery(std::move(*plan));
  }
  return {CompiledPtr(owner, &statement), owner->sources.Over(context)};
}

void CreateWithOwnSources(const BoundCreate& create, const StatementContext& context) {
  const Relation& wanted = create.relation;
  if (!RunsAsJob(wanted) || !wanted.plan ||
      context.view.catalog->Find(wanted.schema, wanted.name)) {
    CreateRelation(create, context);
    return;
  }
  BoundCreate own = create;
  Relation& job = own.relation;
  if (job.dialect == SqlDialect::kFlink) ApplyJobSettings(context.session.settings, job.timing);
  const std::set<RelationId> named = RelationsRead(*wanted.plan);
  OwnSources(OwnSources::Reader::kDurable, context).Substitute(job.plan.value());
  for (const RelationId id : RelationsRead(job.plan.value())) {
    if (!named.contains(id)) job.depends_on.push_back(id);
  }
  CreateRelation(own, context.AfterDdl());
}

}  // namespace freshet
