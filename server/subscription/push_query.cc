#include "server/subscription/push_query.h"

#include <memory>
#include <utility>

#include "server/coordinator/coordinator.h"
#include "server/ddl/job_control.h"
#include "server/statement/session_state.h"
#include "server/subscription/live_rows.h"
#include "server/subscription/push_subscription.h"

namespace freshet {
namespace {

// A sink stores no rows, and keeps the order of those that are only appended.
RelationPtr PlanPushJob(ClientQuery& query, const KsqlProperties& properties,
                        const StatementContext& context) {
  auto job = std::make_shared<Relation>();
  job->id = context.services.coordinator.NewRelationId();
  job->kind = RelationKind::kSink;
  job->dialect = SqlDialect::kKsql;
  job->feed.kind = FeedKind::kRowSink;
  job->name = "push query";
  job->database = context.session.database;
  job->owner = context.view.catalog->viewpoint().role;
  for (const Type type : query.plan.types) job->columns.push_back({.type = type});
  for (size_t i = 0; i < query.columns.size(); ++i) job->columns[i].name = query.columns[i].name;
  job->plan = std::move(query.plan);
  ChooseStarts(query.sources, properties, *job);
  PlanJob(*job, context);
  return job;
}

}  // namespace

StatementResult StartPushQuery(ClientQuery query, std::optional<int64_t> limit,
                               const KsqlProperties& properties, const StatementContext& context) {
  if (!context.transaction.untouched()) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "a push query cannot run in a transaction that has changed or locked something")
        .WithHint("Commit first. It sees only what is committed.");
  }
  PushSubscription::Query followed{.job = PlanPushJob(query, properties, context),
                                   .width = query.columns.size(),
                                   .is_table = query.is_table,
                                   .key = query.key};
  for (const KsqlObject& source : query.sources) followed.named.push_back(source.relation->id);
  if (limit) followed.limit = static_cast<uint64_t>(*limit);

  StartRequest request = PrepareStart(followed.job, context);
  request.is_followed = true;
  request.waits_until_live = query.is_table;
  auto subscription = std::make_shared<PushSubscription>(std::move(followed), context);
  StartJob(std::move(request), context);
  subscription->Begin();
  return {.tag = "SELECT",
          .counts_rows = true,
          .live = std::make_shared<LiveRows>(std::move(subscription), context.services.clock)};
}

}  // namespace freshet
