#include "server/ksql/commands.h"

#include <variant>

#include "server/flink/binding.h"
#include "server/ksql/alter_drop.h"
#include "server/ksql/create.h"
#include "server/ksql/custom_types.h"
#include "server/ksql/query_jobs.h"
#include "server/ksql/record_writes.h"
#include "server/statement/session_state.h"
#include "server/transaction/session_activity.h"
#include "storage/runtime/check.h"

namespace freshet {
namespace {

// Nothing if it must run again.
std::optional<KsqlStatus> ChangeDefinitions(const ast::KsqlStatement& statement,
                                            TopicProvider& topics,
                                            const StatementContext& context) {
  const auto* node = &statement.node;
  if (const auto* create = std::get_if<ast::KsqlCreate>(node))
    return RunKsqlCreate(*create, statement.text, topics, context);
  if (const auto* insert = std::get_if<ast::KsqlInsertQuery>(node))
    return RunKsqlInsertQuery(*insert, statement.text, context);
  if (const auto* alter = std::get_if<ast::KsqlAlter>(node))
    return RunKsqlAlter(*alter, statement.text, topics, context);
  if (const auto* drop = std::get_if<ast::KsqlDrop>(node))
    return RunKsqlDrop(*drop, topics, context);
  if (const auto* create = std::get_if<ast::KsqlCreateType>(node))
    return RunKsqlCreateType(*create, statement.text, context);
  if (const auto* drop = std::get_if<ast::KsqlDropType>(node))
    return RunKsqlDropType(*drop, context);
  if (const auto* control = std::get_if<ast::KsqlControl>(node))
    return ControlQueries(*control, context);
  FRESHET_FAIL("a statement that changes nothing was run as a command");
}

// Kafka takes no part in a commit, so only a transaction of the statement's own can tell whether a
// topic is to stay or to go. And a query delivers nothing before it is committed.
KsqlStatus CommitApart(const ast::KsqlStatement& statement, const StatementContext& context) {
  if (!context.transaction.catalog_changes().empty()) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "ksqlDB's statements cannot follow other DDL in one transaction")
        .WithHint("Commit that first.");
  }
  TopicProvider topics(context);
  std::optional<KsqlStatus> status;
  {
    Transaction apart(context.services, &context.transaction.locks());
    while (!(status = ChangeDefinitions(statement, topics, Within(apart, context))))
      context.cancel.ThrowIfCancelled();
    for (const SqlError& warning : apart.Commit()) context.output.Warn(warning);
  }
  topics.Commit();
  return *std::move(status);
}

KsqlStatus RunAtOnce(const ast::KsqlStatement& statement, const StatementContext& context) {
  if (const auto* insert = std::get_if<ast::KsqlInsertValues>(&statement.node))
    return RunKsqlInsertValues(*insert, context);
  if (const auto* deletion = std::get_if<ast::KsqlDelete>(&statement.node))
    return RunKsqlDelete(*deletion, context);
  if (const auto* update = std::get_if<ast::KsqlUpdate>(&statement.node))
    RefuseKsqlUpdate(*update, *context.view.catalog);
  return CommitApart(statement, context);
}

}  // namespace

KsqlStatus RunKsqlCommand(const ast::KsqlStatement& statement, const StatementContext& context) {
  KsqlStatus status = RunAtOnce(statement, context);
  const SessionActivity* activity = context.session.activity;
  if (activity != nullptr && activity->own().status == pg::TransactionStatus::kInBlock) {
    context.output.Warn(
        SqlError(SqlState::kWarning,
                 "ksqlDB's statements take effect at once, and no ROLLBACK undoes them"));
  }
  return status;
}

}  // namespace freshet
