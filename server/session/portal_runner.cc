#include "server/session/portal_runner.h"

#include <fmt/core.h>

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "server/session/do_block.h"
#include "server/session/fetch.h"
#include "server/session/statement_memory.h"
#include "server/statement/dialects.h"
#include "server/statement/statement_environment.h"
#include "sql/binder/bind_transfer.h"
#include "sql/expr/evaluate.h"
#include "sql/plan/explain.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

template <typename Command>
const Command* CommandOf(const PreparedStatement& statement) {
  return std::get_if<Command>(statement.As<ast::PortalCommand>());
}

Scrolling ScrollingOf(const ast::DeclareCursor& declaration) {
  if (!declaration.scroll) return Scrolling::kWhileSmall;
  return *declaration.scroll ? Scrolling::kAlways : Scrolling::kNever;
}

std::vector<Value> EvaluateArguments(const ast::Execute& execute, std::span<const Type> types,
                                     const StatementContext& context, SqlDialect dialect) {
  const std::vector<Expr> arguments =
      BindArguments(execute, types, *context.view.catalog, SemanticsOf(dialect));
  StatementEnvironment environment(context);
  std::vector<Value> values;
  values.reserve(arguments.size());
  for (const Expr& argument : arguments)
    values.push_back(EvaluateConstant(argument, environment.eval()));
  return values;
}

}  // namespace

SqlError PortalCannotRun(std::string_view name) {
  return {SqlState::kObjectNotInPrerequisiteState,
          fmt::format("portal \"{}\" cannot be run", name)};
}

void PortalRunner::Prepare(PreparedStatement& statement) {
  if (statement.As<ast::PortalCommand>() != nullptr || statement.explained_execute() != nullptr) {
    session_.CheckRunnable(statement);
  } else {
    session_.Prepare(statement);
  }
  statement.history().prepared_at = WallTime(services_.clock);
}

StatementResult PortalRunner::Run(const PreparedPtr& statement, std::span<const Value> parameters,
                                  bool among_several) {
  session_.CheckRunnable(*statement);
  if (const auto* declaration = statement->As<ast::DeclareCursor>())
    return Declare(*declaration, statement, parameters, among_several);
  if (const ast::Execute* execute = statement->explained_execute()) return Explain(*execute);
  const auto* command = statement->As<ast::PortalCommand>();
  if (command == nullptr) return session_.Execute(*statement, parameters, among_several);

  if (const auto* fetch = std::get_if<ast::Fetch>(command)) return Fetch(*fetch);
  if (const auto* close = std::get_if<ast::CloseCursor>(command)) return Close(*close);
  if (const auto* prepare = std::get_if<ast::Prepare>(command))
    return Prepare(*prepare, statement->sql());
  if (const auto* execute = std::get_if<ast::Execute>(command))
    return Execute(*execute, among_several);
  if (const auto* code = std::get_if<ast::Do>(command)) return RunDo(*code, session_);
  if (const auto* what = std::get_if<ast::Discard>(command)) return Discard(*what, among_several);
  return {.tag = "UNLISTEN"};  // There is no LISTEN, so nothing to undo.
}

Cursor& PortalRunner::Start(Portal& portal, std::string_view name) {
  if (!portal.cursor)
    return portal.cursor.emplace(Run(portal.statement, portal.parameters), services_.budget);
  if (portal.cursor->failed()) throw PortalCannotRun(name);
  return *portal.cursor;
}

const PreparedStatement* PortalRunner::RowsOf(const PreparedStatement& statement) const {
  if (statement.returns_rows()) return &statement;
  if (const auto* execute = CommandOf<ast::Execute>(statement)) {
    const StatementTable::Entries& named = session_.statements().entries();
    const auto found = named.find(execute->name);
    return found != named.end() && found->second->returns_rows() ? found->second.get() : nullptr;
  }
  const auto* fetch = CommandOf<ast::Fetch>(statement);
  if (fetch == nullptr || fetch->is_move) return nullptr;
  const PortalPtr portal = session_.portals().Find(fetch->cursor);
  if (portal == nullptr || CommandOf<ast::Fetch>(*portal->statement) != nullptr) return nullptr;
  return RowsOf(*portal);
}

const PreparedStatement* PortalRunner::RowsOf(const Portal& portal) const {
  return portal.declaration != nullptr ? portal.statement.get() : RowsOf(*portal.statement);
}

pg::Format PortalRunner::FormatOf(const PreparedStatement& statement) const {
  const auto* fetch = CommandOf<ast::Fetch>(statement);
  const PortalPtr portal = fetch != nullptr ? session_.portals().Find(fetch->cursor) : nullptr;
  const bool is_binary = portal && portal->declaration != nullptr && portal->declaration->binary;
  return is_binary ? pg::Format::kBinary : pg::Format::kText;
}

StatementResult PortalRunner::Declare(const ast::DeclareCursor& declaration,
                                      const PreparedPtr& statement,
                                      std::span<const Value> parameters, bool among_several) {
  if (!declaration.hold && !InBlock(among_several)) {
    throw SqlError(SqlState::kNoActiveSqlTransaction,
                   "DECLARE CURSOR can only be used in transaction blocks");
  }
  // If running it fails, so does the transaction or savepoint, which closes the portal.
  Portal& portal = session_.portals().Open(declaration.name, statement);
  portal.declaration = &declaration;
  portal.opened_at = WallTime(services_.clock);
  if (declaration.binary) portal.result_formats = {pg::Format::kBinary};
  portal.cursor.emplace(session_.Execute(*statement, parameters, among_several), services_.budget,
                        ScrollingOf(declaration));
  return {.tag = "DECLARE CURSOR"};
}

StatementResult PortalRunner::Fetch(const ast::Fetch& fetch) {
  PortalPtr portal = GetCursor(fetch.cursor);
  if (CommandOf<ast::Fetch>(*portal->statement) != nullptr || RowsOf(*portal) == nullptr)
    throw PortalCannotRun(fetch.cursor);
  Cursor& cursor = Start(*portal, fetch.cursor);
  return RunFetch(fetch, std::move(portal), cursor);
}

StatementResult PortalRunner::Close(const ast::CloseCursor& close) {
  if (!close.name) {
    session_.portals().CloseAll();
    return {.tag = "CLOSE CURSOR ALL"};
  }
  GetCursor(*close.name);  // Unlike the protocol's Close, this needs it to exist.
  session_.portals().Close(*close.name);
  return {.tag = "CLOSE CURSOR"};
}

StatementResult PortalRunner::Prepare(const ast::Prepare& prepare, const std::string& sql) {
  std::vector<Type> types = BindParameterTypes(prepare, *session_.NewContext({}).view.catalog,
                                               SemanticsOf(prepare.statement->dialect));
  auto statement =
      std::make_shared<PreparedStatement>(prepare.statement, std::move(types), sql,
                                          ReserveForSql(sql, session_.dialect(), services_.budget));
  Prepare(*statement);
  statement->history().is_from_sql = true;
  session_.statements().Add(prepare.name, std::move(statement));
  return {.tag = "PREPARE"};
}

StatementResult PortalRunner::Execute(const ast::Execute& execute, bool among_several) {
  const PreparedPtr statement = session_.statements().Get(execute.name);
  if (statement->empty() || statement->As<ast::PortalCommand>() != nullptr ||
      statement->As<ast::Copy>() != nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("EXECUTE cannot run prepared statement \"{}\"", execute.name))
        .WithHint("Run it with the protocol's Bind and Execute messages.");
  }
  const std::vector<Value> arguments = EvaluateArguments(
      execute, statement->parameter_types(), session_.NewContext({}), session_.dialect());
  ++statement->history().runs;
  return Run(statement, arguments, among_several);
}

// One plan serves all arguments, so they are only checked.
StatementResult PortalRunner::Explain(const ast::Execute& execute) {
  const PreparedPtr statement = session_.statements().Get(execute.name);
  if (statement->As<ast::Query>() == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported, "EXPLAIN of this statement is not supported")
        .WithHint("EXPLAIN EXECUTE takes a prepared query.");
  }
  const StatementContext context = session_.NewContext({});
  EvaluateArguments(execute, statement->parameter_types(), context, session_.dialect());
  const CompiledPtr compiled = statement->Compile(context.view.catalog);
  if (compiled->refusal) throw SqlError(*compiled->refusal);
  const std::array<std::vector<std::string>, 1> lines = {
      ExplainPlan(std::get<BoundQuery>(compiled->bound).plan)};
  return TextResult("EXPLAIN", lines);
}

StatementResult PortalRunner::Discard(ast::Discard what, bool among_several) {
  const bool is_all = what == ast::Discard::kAll;
  if (is_all && InBlock(among_several)) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "DISCARD ALL cannot run inside a transaction block");
  }
  session_.Discard(what);
  switch (what) {
    case ast::Discard::kPlans:
      return {.tag = "DISCARD PLANS"};
    case ast::Discard::kSequences:
      return {.tag = "DISCARD SEQUENCES"};
    case ast::Discard::kTemporary:
      return {.tag = "DISCARD TEMP"};
    case ast::Discard::kAll:
      break;
  }
  return {.tag = "DISCARD ALL"};
}

PortalPtr PortalRunner::GetCursor(std::string_view name) const {
  if (PortalPtr portal = session_.portals().Find(name)) return portal;
  throw SqlError(SqlState::kInvalidCursorName, fmt::format("cursor \"{}\" does not exist", name));
}

bool PortalRunner::InBlock(bool among_several) const {
  return among_several || session_.status() != pg::TransactionStatus::kIdle;
}

}  // namespace freshet
