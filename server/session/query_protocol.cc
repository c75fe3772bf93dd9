#include "server/session/query_protocol.h"

#include <fmt/core.h>

#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/session/statement_memory.h"
#include "sql/parser/parser.h"
#include "sql/types/binary_format.h"
#include "sql/types/text_format.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using pg::FrontendType;

constexpr size_t kAllRows = std::numeric_limits<size_t>::max();

// A larger Bind is decoded off the network thread.
constexpr size_t kMaxQuickBindBytes = 4096;

Type DeclaredType(uint32_t oid, size_t index) {
  constexpr uint32_t kUnknownOid = 705;
  if (oid == 0 || oid == kUnknownOid) return TypeId::kUnknown;
  if (const std::optional<Type> type = TypeFromOid(oid)) return *type;
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("the type of parameter ${} (OID {}) is not supported", index + 1, oid));
}

Value DecodeParameter(std::optional<std::string_view> bytes, pg::Format format, Type type) {
  if (!bytes) return Value::Null(type);
  if (format == pg::Format::kBinary) return ParseBinary(*bytes, type);
  CheckValidText(*bytes);
  return ParseText(*bytes, type);
}

void CheckCounts(const pg::Bind& bind, const PreparedStatement& statement) {
  if (bind.parameters.size() != statement.parameter_types().size()) {
    throw SqlError(
        SqlState::kProtocolViolation,
        fmt::format("bind message supplies {} parameters, but prepared statement "
                    "\"{}\" requires {}",
                    bind.parameters.size(), bind.statement, statement.parameter_types().size()));
  }
  const size_t formats = bind.result_formats.size();
  if (statement.returns_rows() && formats > 1 && formats != statement.fields().size()) {
    throw SqlError(SqlState::kProtocolViolation,
                   fmt::format("bind message has {} result formats but query has {} columns",
                               formats, statement.fields().size()));
  }
}

// The client waits for ReadyForQuery after these, whatever their outcome.
bool EndsWithReady(FrontendType type) {
  return type == FrontendType::kQuery || type == FrontendType::kSync ||
         type == FrontendType::kFunctionCall;
}

}  // namespace

bool QueryProtocol::Handle(FrontendType type, std::string_view body, Patience patience) {
  if (skipping_to_sync_ && type != FrontendType::kSync) return true;
  skipping_to_sync_ = false;
  sql_ = {};
  try {
    if (!Dispatch(type, body, patience)) return false;
  } catch (...) {
    if (interrupter_.cause() == Interrupter::Cause::kTermination) throw;
    Fail(ToSqlError(std::current_exception()));
    skipping_to_sync_ = !EndsWithReady(type);
  }
  if (patience == Patience::kMayWait) interrupter_.SetDeadline(std::nullopt);
  if (EndsWithReady(type)) WriteReady();
  return true;
}

void QueryProtocol::WriteReady() {
  ClosePortalsOutsideTransaction();
  session_.settings().ReportChanges(writer());
  writer().ReadyForQuery(session_.status());
}

void QueryProtocol::Abort() {
  portals_.CloseAll();
  session_.Fail();
}

bool QueryProtocol::Dispatch(FrontendType type, std::string_view body, Patience patience) {
  const bool may_wait = patience == Patience::kMayWait;
  switch (type) {
    case FrontendType::kQuery:
      if (may_wait) Query(body);
      return may_wait;
    case FrontendType::kParse:
      if (may_wait) Parse(body);
      return may_wait;
    case FrontendType::kBind:
      if (!may_wait && body.size() > kMaxQuickBindBytes) return false;
      Bind(body);
      return true;
    case FrontendType::kDescribe:
      Describe(body);
      return true;
    case FrontendType::kExecute:
      return Execute(body, patience);
    case FrontendType::kClose:
      Close(body);
      return true;
    case FrontendType::kSync:
      if (!may_wait && session_.status() == pg::TransactionStatus::kIdle &&
          session_.has_changes()) {
        return false;
      }
      session_.FinishImplicit();
      return true;
    case FrontendType::kFunctionCall:
      throw SqlError(SqlState::kFeatureNotSupported, "fast-path function calls are not supported");
    case FrontendType::kFlush:     // Replies are sent whenever the input runs out.
    case FrontendType::kCopyData:  // The protocol has these ignored outside COPY.
    case FrontendType::kCopyDone:
    case FrontendType::kCopyFail:
    case FrontendType::kTerminate:
      break;
  }
  return true;
}

void QueryProtocol::Fail(SqlError error) {
  if (error.state() == SqlState::kQueryCanceled &&
      interrupter_.cause() == Interrupter::Cause::kTimeout) {
    error = SqlError(SqlState::kQueryCanceled, "canceling statement due to statement timeout");
  }
  interrupter_.Clear();
  writer().Report(pg::Severity::kError, error, sql_);
  session_.Fail();
  ClosePortalsOutsideTransaction();
}

void QueryProtocol::Query(std::string_view body) {
  sql_ = pg::DecodeQuery(body);
  session_.statements().Remove("");
  portals_.Close("");
  const Reservation memory = ReserveForSql(sql_, services_.budget);
  std::vector<ast::Statement> statements = freshet::Parse(sql_);
  if (statements.empty()) {
    session_.FinishImplicit();
    writer().EmptyQueryResponse();
  }
  for (size_t index = 0; index < statements.size(); ++index) {
    RunSimple(std::move(statements[index]), statements.size() > 1, index + 1 == statements.size());
  }
}

void QueryProtocol::RunSimple(ast::Statement syntax, bool among_several, bool is_last) {
  StartTimeout();
  interrupter_.token().ThrowIfCancelled();
  PreparedStatement statement(std::move(syntax), std::nullopt);
  StatementResult result = session_.Execute(statement, {}, among_several);
  if (statement.returns_rows()) writer().RowDescription(statement.fields(), {});
  const size_t rows = WriteRows(result, {}, kAllRows, Patience::kMayWait);

  // The commit comes before the last tag, so a client never sees success and then an error.
  if (is_last) session_.FinishImplicit();
  WriteTag(result, rows);
  ClosePortalsOutsideTransaction();
  if (session_.output().full()) session_.output().Send();
}

void QueryProtocol::Parse(std::string_view body) {
  const pg::Parse message = pg::DecodeParse(body);
  sql_ = message.sql;
  if (message.statement.empty()) session_.statements().Remove("");

  Reservation memory = ReserveForSql(message.sql, services_.budget);
  std::vector<ast::Statement> statements = freshet::Parse(message.sql);
  if (statements.size() > 1) {
    throw SqlError(SqlState::kSyntaxError,
                   "cannot insert multiple commands into a prepared statement");
  }
  std::optional<ast::Statement> syntax;
  if (!statements.empty()) syntax = std::move(statements.front());
  std::vector<Type> types;
  types.reserve(message.parameter_oids.size());
  for (const uint32_t oid : message.parameter_oids) {
    types.push_back(DeclaredType(oid, types.size()));
  }

  auto statement = std::make_shared<PreparedStatement>(std::move(syntax), std::move(types),
                                                       std::string(message.sql), std::move(memory));
  session_.Prepare(*statement);
  session_.statements().Add(message.statement, std::move(statement));
  writer().ParseComplete();
}

void QueryProtocol::Bind(std::string_view body) {
  pg::DecodeBind(body, bind_);
  const PreparedPtr& statement = session_.statements().Get(bind_.statement);
  CheckCounts(bind_, *statement);
  session_.CheckRunnable(*statement);

  Portal& portal = portals_.Open(bind_.portal, statement);
  portal.result_formats = bind_.result_formats;
  try {
    for (size_t index = 0; index < bind_.parameters.size(); ++index) {
      portal.parameters.push_back(DecodeParameter(bind_.parameters[index],
                                                  pg::FormatAt(bind_.parameter_formats, index),
                                                  statement->parameter_types()[index]));
    }
  } catch (...) {
    portals_.Close(bind_.portal);
    throw;
  }
  writer().BindComplete();
}

void QueryProtocol::Describe(std::string_view body) {
  const pg::Target target = pg::DecodeTarget(body);
  const Portal* portal =
      target.kind == pg::Target::Kind::kPortal ? &portals_.Get(target.name) : nullptr;
  const PreparedStatement& statement =
      portal != nullptr ? *portal->statement : *session_.statements().Get(target.name);
  if (statement.returns_rows()) session_.CheckRunnable(statement);

  std::span<const pg::Format> formats;
  if (portal != nullptr) {
    formats = portal->result_formats;
  } else {
    writer().ParameterDescription(statement.parameter_types());
  }
  if (statement.returns_rows()) {
    writer().RowDescription(statement.fields(), formats);
  } else {
    writer().NoData();
  }
}

bool QueryProtocol::Execute(std::string_view body, Patience patience) {
  const pg::Execute message = pg::DecodeExecute(body);
  Portal& portal = portals_.Get(message.portal);
  PreparedStatement& statement = *portal.statement;
  if (statement.empty()) {
    writer().EmptyQueryResponse();
    return true;
  }
  sql_ = statement.sql();
  session_.CheckRunnable(statement);
  if (portal.result && !statement.returns_rows()) {
    throw SqlError(SqlState::kObjectNotInPrerequisiteState,
                   fmt::format("portal \"{}\" cannot be run", message.portal));
  }

  if (!portal.result) portal.result = session_.TryExecuteAtOnce(statement, portal.parameters);
  if (!portal.result || portal.result->more) {
    if (patience == Patience::kNone) return false;
    StartTimeout();
  }
  StatementResult& result =
      portal.result ? *portal.result
                    : portal.result.emplace(session_.Execute(statement, portal.parameters));

  const size_t limit = message.row_limit == 0 ? kAllRows : message.row_limit;
  const size_t rows = WriteRows(result, portal.result_formats, limit, patience);
  if (rows == limit) {
    writer().PortalSuspended();
  } else {
    WriteTag(result, rows);
  }
  ClosePortalsOutsideTransaction();
  return true;
}

void QueryProtocol::Close(std::string_view body) {
  const pg::Target target = pg::DecodeTarget(body);
  if (target.kind == pg::Target::Kind::kPortal) {
    portals_.Close(target.name);
  } else {
    session_.statements().Remove(target.name);
  }
  writer().CloseComplete();
}

void QueryProtocol::StartTimeout() {
  const std::chrono::milliseconds timeout = session_.settings().statement_timeout();
  std::optional<Interrupter::TimePoint> deadline;
  if (timeout.count() > 0) deadline = services_.clock.Steady() + timeout;
  interrupter_.SetDeadline(deadline);
}

void QueryProtocol::ClosePortalsOutsideTransaction() {
  if (!session_.in_transaction()) portals_.CloseAll();
}

size_t QueryProtocol::WriteRows(StatementResult& result, std::span<const pg::Format> formats,
                                size_t limit, Patience patience) {
  ClientOutput& output = session_.output();
  size_t written = 0;
  while (written < limit) {
    if (result.next_row < result.batch.size()) {
      writer().DataRow(result.batch.columns, result.next_row++, formats);
      ++written;
      if (output.full() && patience == Patience::kMayWait) {
        output.Send();
        interrupter_.token().ThrowIfCancelled();
      }
      continue;
    }
    std::optional<Batch> next = result.more ? result.more->Next() : std::nullopt;
    if (!next) {
      result.more.reset();
      break;
    }
    result.batch = std::move(*next);
    result.next_row = 0;
  }
  return written;
}

void QueryProtocol::WriteTag(const StatementResult& result, size_t rows) {
  if (result.counts_rows) {
    writer().CommandComplete(result.tag + ' ' + std::to_string(rows));
  } else {
    writer().CommandComplete(result.tag);
  }
}

}  // namespace freshet
