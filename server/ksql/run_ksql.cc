#include "server/ksql/run_ksql.h"

#include <atomic>
#include <memory>
#include <utility>

#include "server/ksql/answer.h"
#include "server/ksql/commands.h"
#include "server/ksql/descriptions.h"
#include "server/ksql/listings.h"
#include "server/ksql/print.h"
#include "server/ksql/session_properties.h"
#include "server/statement/ksql_results.h"
#include "server/statement/session_state.h"
#include "server/subscription/push_query.h"
#include "sql/parser/ksql_variables.h"

namespace freshet {
namespace {

StatementResult ResultOfCommand(KsqlStatus status) {
  // Clients send it back to have a request wait for that command, and here none has to.
  static std::atomic<int64_t> sequence_number = 0;
  StatementResult result{.tag = std::move(status.tag)};
  if (status.command_id.empty()) return result;
  JsonFields outcome;
  outcome.Add("status", "SUCCESS")
      .Add("message", status.message)
      .Add("queryId", JsonText::StringOrNull(status.query_id.value_or("")));
  KsqlAnswer answer{"currentStatus"};
  answer.fields.Add("commandId", status.command_id)
      .Add("commandStatus", outcome.Object())
      .Add("commandSequenceNumber", sequence_number++);
  result.answer = std::make_shared<KsqlAnswer>(std::move(answer));
  return result;
}

StatementResult RunPushQuery(const ast::KsqlSelect& select, const StatementContext& context) {
  const KsqlProperties properties = KsqlPropertiesOf(context.session.settings);
  ClientQuery query = BindPushQuery(select, properties, *context.view.catalog);
  RequireRightToRead(query.sources, *context.view.catalog);
  FitToClient(query, context.session.is_over_http);
  return StartPushQuery(std::move(query), select.limit, properties, context);
}

StatementResult RunKsqlSet(const ast::KsqlSet& set, SessionState& session) {
  if (set.is_variable) {
    DefineVariable(set.name.text, set.value, session.ksql_variables);
    return {.tag = set.value ? "DEFINE" : "UNDEFINE"};
  }
  SetKsqlProperty(set.name.text, set.value, session.settings);
  return {.tag = set.value ? "SET" : "UNSET"};
}

struct KsqlWriteName {
  using Name = std::optional<std::string>;

  static std::string Of(std::string verb, bool is_table) {
    return verb.append(is_table ? " TABLE" : " STREAM");
  }

  Name operator()(const ast::KsqlCreate& create) const { return Of("CREATE", create.is_table); }
  Name operator()(const ast::KsqlAlter& alter) const { return Of("ALTER", alter.is_table); }
  Name operator()(const ast::KsqlDrop& drop) const { return Of("DROP", drop.is_table); }
  Name operator()(const ast::KsqlInsertQuery& /*insert*/) const { return "INSERT"; }
  Name operator()(const ast::KsqlInsertValues& /*insert*/) const { return "INSERT"; }
  Name operator()(const ast::KsqlDelete& /*deletion*/) const { return "DELETE"; }
  Name operator()(const ast::KsqlUpdate& /*update*/) const { return "UPDATE"; }
  Name operator()(const ast::KsqlCreateType& /*create*/) const { return "CREATE TYPE"; }
  Name operator()(const ast::KsqlDropType& /*drop*/) const { return "DROP TYPE"; }
  Name operator()(const ast::KsqlControl& control) const {
    if (control.verb == ast::KsqlControl::Verb::kTerminate) return "TERMINATE";
    return control.verb == ast::KsqlControl::Verb::kPause ? "PAUSE" : "RESUME";
  }
  Name operator()(const ast::KsqlSelect& /*select*/) const { return std::nullopt; }
  Name operator()(const ast::KsqlExplain& /*explain*/) const { return std::nullopt; }
  Name operator()(const ast::KsqlDescribe& /*describe*/) const { return std::nullopt; }
  Name operator()(const ast::KsqlShow& /*show*/) const { return std::nullopt; }
  Name operator()(const ast::KsqlSet& /*set*/) const { return std::nullopt; }
  Name operator()(const ast::KsqlPrint& /*print*/) const { return std::nullopt; }
};

}  // namespace

std::optional<StatementResult> RunKsql(const BoundKsql& ksql, const StatementContext& context) {
  const auto* node = &ksql.statement->node;
  if (const auto* select = std::get_if<ast::KsqlSelect>(node))
    return RunPushQuery(*select, context);
  if (const auto* show = std::get_if<ast::KsqlShow>(node)) return ShowKsql(*show, context);
  if (const auto* describe = std::get_if<ast::KsqlDescribe>(node))
    return DescribeKsqlObject(*describe, context);
  if (const auto* explain = std::get_if<ast::KsqlExplain>(node))
    return ExplainKsql(*explain, context);
  if (const auto* print = std::get_if<ast::KsqlPrint>(node)) return PrintTopic(*print, context);
  if (const auto* set = std::get_if<ast::KsqlSet>(node)) return RunKsqlSet(*set, context.session);
  return ResultOfCommand(RunKsqlCommand(*ksql.statement, context));
}

std::optional<std::string> WritingCommandName(const BoundKsql& ksql) {
  return std::visit(KsqlWriteName(), ksql.statement->node);
}

}  // namespace freshet
