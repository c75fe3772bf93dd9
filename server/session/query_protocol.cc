#include "server/session/query_protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/flink/run_flink.h"
#include "server/session/copy.h"
#include "server/session/copy_options.h"
#include "server/session/live_reply.h"
#include "server/session/statement_memory.h"
#include "server/transaction/session_activity.h"
#include "sql/parser/flink_statement.h"
#include "sql/parser/ksql_variables.h"
#include "sql/parser/parser.h"
#include "sql/types/binary_format.h"
#include "sql/types/text_format.h"
#include "sql/types/utf8.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

using pg::FrontendType;

constexpr size_t kAllRows = std::numeric_limits<size_t>::max();

// A larger Bind is decoded off the network thread.
constexpr size_t kMaxQuickBindBytes = 4096;

// A transaction with more goes on, and is committed, off the network thread.
constexpr size_t kMaxQuickInserts = 16;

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
}

void CheckFormats(std::span<const pg::Format> formats, size_t columns) {
  if (formats.size() <= 1 || formats.size() == columns) return;
  throw SqlError(SqlState::kProtocolViolation,
                 fmt::format("bind message has {} result formats but query has {} columns",
                             formats.size(), columns));
}

// Only what outlives its query needs a copy of its text.
std::string KeptText(std::span<const ast::Statement> statements, size_t index,
                     std::string_view sql) {
  const ast::Statement& statement = statements[index];
  const auto* command = std::get_if<ast::PortalCommand>(&statement.node);
  if (!std::holds_alternative<ast::DeclareCursor>(statement.node) &&
      std::get_if<ast::Prepare>(command) == nullptr)
    return {};
  const size_t begin = index == 0 ? 0 : statement.position;
  const size_t end = index + 1 < statements.size() ? statements[index + 1].position : sql.size();
  return std::string(sql.substr(begin, end - begin));
}

bool IsFetch(const PreparedStatement& statement) {
  return std::get_if<ast::Fetch>(statement.As<ast::PortalCommand>()) != nullptr;
}

// The client waits for ReadyForQuery after these, whatever their outcome.
bool EndsWithReady(FrontendType type) {
  return type == FrontendType::kQuery || type == FrontendType::kSync ||
         type == FrontendType::kFunctionCall;
}

}  // namespace

QueryProtocol::QueryProtocol(Session& session, Interrupter& interrupter, const Services& services)
    : session_(session),
      interrupter_(interrupter),
      services_(services),
      runner_(session, services) {}

QueryProtocol::~QueryProtocol() = default;

template <typename Work>
bool QueryProtocol::Attempt(bool ends_with_ready, Patience patience, const Work& work) {
  try {
    if (!work()) return false;
  } catch (...) {
    if (interrupter_.cause() == Interrupter::Cause::kTermination) throw;
    Fail(ToSqlError(std::current_exception()));
    skipping_to_sync_ = !ends_with_ready;
  }
  if (is_paused()) return true;
  script_.reset();
  if (patience == Patience::kMayWait) interrupter_.SetDeadline(std::nullopt);
  if (ends_with_ready) WriteReady();
  return true;
}

bool QueryProtocol::Handle(FrontendType type, std::string_view body, Patience patience) {
  if (skipping_to_sync_ && type != FrontendType::kSync) return true;
  // Any message may fail, and the rollback would then wait on an upstream.
  if (patience == Patience::kNone && session_.has_upstream_claims()) return false;
  skipping_to_sync_ = false;
  sql_ = {};
  if (patience == Patience::kMayWait) writes_ = Writes::kOther;
  const bool ends_with_ready = copy_ ? script_ != nullptr : EndsWithReady(type);
  return Attempt(ends_with_ready, patience, [&] {
    return copy_ ? ContinueCopy(type, body, patience) : Dispatch(type, body, patience);
  });
}

bool QueryProtocol::ContinueLive(Patience patience) {
  if (patience == Patience::kNone && session_.has_changes()) return false;
  sql_ = {};
  return Attempt(script_ != nullptr, patience, [&] { return WriteLive(patience); });
}

Interrupter::TimePoint QueryProtocol::wake_time() const {
  return std::min(live_->wake_time(),
                  interrupter_.deadline().value_or(Interrupter::TimePoint::max()));
}

void QueryProtocol::WriteReady() {
  session_.settings().ReportChanges(writer());
  writer().ReadyForQuery(session_.status());
  session_.state().activity->NoteReady(session_.status(), session_.settings());
}

void QueryProtocol::Abort() {
  copy_.reset();
  live_.reset();
  session_.portals().CloseAll();
  session_.Abandon();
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
      return Sync(patience);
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
  if (std::exchange(copy_, nullptr)) interrupter_.SetDeadline(std::nullopt);
  if (live_) std::exchange(live_, nullptr)->Fail();
  writes_ = Writes::kOther;
  session_.Fail();
}

void QueryProtocol::TakeText(std::string_view sql) {
  sql_ = sql;
  session_.state().activity->NoteQuery(sql);
  auto expanded = ExpandVariables(sql, session_.dialect(), session_.state().ksql_variables);
  expanded_sql_ = std::move(expanded).value_or("");
  if (!expanded_sql_.empty()) sql_ = expanded_sql_;
}

// The later pieces of a statement set must not run on their own because its first has a mistake.
std::vector<ast::Statement> QueryProtocol::ParseText() {
  try {
    return freshet::Parse(sql_, session_.dialect());
  } catch (const SqlError&) {
    if (session_.dialect() == SqlDialect::kFlink && flink::LeavesStatementSetOpen(sql_))
      OpenFailedStatementSet(session_.state());
    throw;
  }
}

void QueryProtocol::Query(std::string_view body) {
  TakeText(pg::DecodeQuery(body));
  session_.statements().Remove("");
  session_.portals().Close("");
  const SqlDialect dialect = session_.dialect();
  Reservation memory = ReserveForSql(sql_, dialect, services_.budget);
  script_ = std::make_unique<Script>(Script{ParseText(), std::move(memory), dialect});
  if (script_->statements.empty()) {
    session_.FinishImplicit();
    writer().EmptyQueryResponse();
  }
  RunScript(*script_);
  if (is_paused()) script_->sql = sql_;
}

// The parser foresees SET sql_dialect. If RESET, ROLLBACK or set_config() has changed the dialect,
// the rest of the script is read again.
void QueryProtocol::FollowDialect(Script& script) {
  const SqlDialect dialect = session_.dialect();
  const ast::Statement& next = script.statements[script.next];
  if (std::exchange(script.dialect, dialect) == dialect || next.dialect == dialect) return;
  std::vector<ast::Statement> rest = freshet::Parse(sql_, dialect, next.position);
  script.statements.resize(script.next);
  for (ast::Statement& statement : rest) script.statements.push_back(std::move(statement));
}

void QueryProtocol::RunScript(Script& script) {
  while (!is_paused() && script.next < script.statements.size()) {
    if (script.next > 0) FollowDialect(script);
    if (script.next == script.statements.size()) return session_.FinishImplicit();
    std::string text = KeptText(script.statements, script.next, sql_);
    auto syntax = std::make_shared<ast::Statement>(std::move(script.statements[script.next++]));
    const auto statement =
        std::make_shared<PreparedStatement>(std::move(syntax), std::nullopt, std::move(text));
    const std::string tag = RunSimple(statement, script.statements.size() > 1);
    if (!is_paused()) CompleteSimple(script, tag);
  }
}

// Returns the command tag, unless it pauses.
std::string QueryProtocol::RunSimple(const PreparedPtr& statement, bool among_several) {
  StartTimeout();
  interrupter_.token().ThrowIfCancelled();
  if (const auto* copy = statement->As<ast::Copy>())
    return StartCopy(*copy, statement, {}, among_several);
  Cursor cursor(runner_.Run(statement, {}, among_several), services_.budget);
  const std::array<pg::Format, 1> format = {runner_.FormatOf(*statement)};
  if (const PreparedStatement* rows = runner_.RowsOf(*statement))
    writer().RowDescription(rows->fields(), format);
  if (!cursor.live()) return cursor.Tag(WriteRows(cursor, format, kAllRows, Patience::kMayWait));
  live_ = std::make_unique<LiveReply>(cursor, format, kAllRows, session_.output());
  return {};
}

void QueryProtocol::CompleteSimple(const Script& script, std::string_view tag) {
  // The commit comes before the last tag, so a client never sees success and then an error.
  // ksqlDB's statements share no transaction with those before them.
  if (script.next == script.statements.size() ||
      script.statements[script.next].dialect == SqlDialect::kKsql)
    session_.FinishImplicit();
  writer().CommandComplete(tag);
  if (session_.output().full()) session_.output().Send();
}

void QueryProtocol::Parse(std::string_view body) {
  const pg::Parse message = pg::DecodeParse(body);
  TakeText(message.sql);
  if (message.statement.empty()) session_.statements().Remove("");

  Reservation memory = ReserveForSql(sql_, session_.dialect(), services_.budget);
  std::vector<ast::Statement> statements = ParseText();
  if (statements.size() > 1) {
    throw SqlError(SqlState::kSyntaxError,
                   "cannot insert multiple commands into a prepared statement");
  }
  std::shared_ptr<const ast::Statement> syntax;
  if (!statements.empty()) syntax = std::make_shared<ast::Statement>(std::move(statements.front()));
  std::vector<Type> types;
  types.reserve(message.parameter_oids.size());
  for (const uint32_t oid : message.parameter_oids) {
    types.push_back(DeclaredType(oid, types.size()));
  }

  auto statement = std::make_shared<PreparedStatement>(std::move(syntax), std::move(types),
                                                       std::string(sql_), std::move(memory));
  runner_.Prepare(*statement);
  session_.statements().Add(message.statement, std::move(statement));
  writer().ParseComplete();
}

void QueryProtocol::Bind(std::string_view body) {
  pg::DecodeBind(body, bind_);
  const PreparedPtr& statement = session_.statements().Get(bind_.statement);
  CheckCounts(bind_, *statement);
  if (const PreparedStatement* rows = runner_.RowsOf(*statement))
    CheckFormats(bind_.result_formats, rows->fields().size());
  session_.CheckRunnable(*statement);

  Portal& portal = session_.portals().Open(bind_.portal, statement);
  if (!bind_.portal.empty()) portal.opened_at = WallTime(services_.clock);
  ++statement->history().runs;
  portal.result_formats = bind_.result_formats;
  try {
    for (size_t index = 0; index < bind_.parameters.size(); ++index) {
      portal.parameters.push_back(DecodeParameter(bind_.parameters[index],
                                                  pg::FormatAt(bind_.parameter_formats, index),
                                                  statement->parameter_types()[index]));
    }
  } catch (...) {
    session_.portals().Close(bind_.portal);
    throw;
  }
  writer().BindComplete();
}

void QueryProtocol::Describe(std::string_view body) {
  const pg::Target target = pg::DecodeTarget(body);
  const PortalPtr portal =
      target.kind == pg::Target::Kind::kPortal ? GetPortal(target.name) : nullptr;
  const PreparedStatement& statement =
      portal != nullptr ? *portal->statement : *session_.statements().Get(target.name);
  const PreparedStatement* rows = portal ? runner_.RowsOf(*portal) : runner_.RowsOf(statement);
  if (rows != nullptr) session_.CheckRunnable(statement);

  std::span<const pg::Format> formats;
  if (portal != nullptr) {
    formats = portal->result_formats;
  } else {
    writer().ParameterDescription(statement.parameter_types());
  }
  if (rows != nullptr) {
    CheckFormats(formats, rows->fields().size());
    writer().RowDescription(rows->fields(), formats);
  } else {
    writer().NoData();
  }
}

bool QueryProtocol::Execute(std::string_view body, Patience patience) {
  const pg::Execute message = pg::DecodeExecute(body);
  const PortalPtr portal = GetPortal(message.portal);
  const PreparedStatement& statement = *portal->statement;
  if (statement.empty()) {
    writer().EmptyQueryResponse();
    return true;
  }
  sql_ = statement.sql();
  session_.state().activity->NoteQuery(sql_);
  session_.CheckRunnable(statement);
  if (portal->cursor) {
    if (runner_.RowsOf(*portal) == nullptr) throw PortalCannotRun(message.portal);
  } else if (statement.returns_rows()) {
    if (auto result = session_.TryExecuteAtOnce(statement, portal->parameters))
      portal->cursor.emplace(std::move(*result), services_.budget);
  } else if (patience == Patience::kNone) {
    TryQuickInsert(*portal);
  }
  if (!portal->cursor || !portal->cursor->is_at_hand()) {
    if (patience == Patience::kNone) return false;
    StartTimeout();
  }
  if (const auto* copy = statement.As<ast::Copy>()) {
    portal->cursor.emplace(StatementResult(), services_.budget);
    const std::string tag = StartCopy(*copy, portal->statement, portal->parameters, false);
    if (!is_paused()) writer().CommandComplete(tag);
    return true;
  }

  Cursor& cursor = runner_.Start(*portal, message.portal);
  const size_t limit = message.row_limit == 0 ? kAllRows : message.row_limit;
  if (cursor.live()) {
    CheckFormats(portal->result_formats, runner_.RowsOf(*portal)->fields().size());
    live_ = std::make_unique<LiveReply>(cursor, portal->result_formats, limit, session_.output());
    return true;
  }
  // A FETCH moves its cursor all the way, however few of its rows the client takes for now.
  if (limit != kAllRows && IsFetch(statement)) cursor.Hold();
  const size_t rows = WriteRows(cursor, portal->result_formats, limit, patience);
  if (rows == limit) {
    writer().PortalSuspended();
  } else {
    writer().CommandComplete(cursor.Tag(rows));
  }
  return true;
}

void QueryProtocol::TryQuickInsert(Portal& portal) {
  if (writes_ != Writes::kQuick) {
    if (session_.has_changes()) return;
    quick_inserts_ = 0;
  }
  if (quick_inserts_ == kMaxQuickInserts) return;
  interrupter_.Clear();  // A cancel request that came while the session was idle is void.
  auto result = session_.TryInsertAtOnce(*portal.statement, portal.parameters);
  if (!result) return;
  portal.cursor.emplace(std::move(*result), services_.budget);
  writes_ = Writes::kQuick;
  ++quick_inserts_;
}

bool QueryProtocol::Sync(Patience patience) {
  if (patience == Patience::kNone && session_.status() == pg::TransactionStatus::kIdle) {
    if (session_.portals().has_cursors_to_hold()) return false;
    if (writes_ == Writes::kQuick) writes_ = Writes::kAwaitingCommit;
    if (session_.has_changes() && writes_ != Writes::kCommitted) return false;
  }
  writes_ = Writes::kOther;
  session_.FinishImplicit();
  return true;
}

void QueryProtocol::StartCommit(std::function<void()> done) {
  session_.StartCommit(std::move(done));
  writes_ = Writes::kCommitted;
}

void QueryProtocol::Close(std::string_view body) {
  const pg::Target target = pg::DecodeTarget(body);
  if (target.kind == pg::Target::Kind::kPortal) {
    session_.portals().Close(target.name);
  } else {
    session_.statements().Remove(target.name);
  }
  writer().CloseComplete();
}

// Returns the command tag, unless it pauses.
std::string QueryProtocol::StartCopy(const ast::Copy& copy, const PreparedPtr& statement,
                                     std::span<const Value> parameters, bool among_several) {
  StatementResult result = runner_.Run(statement, parameters, among_several);
  CopyFormat format = ResolveCopyFormat(copy, statement->fields());
  if (result.live) {
    live_ =
        std::make_unique<LiveReply>(std::move(result.live), std::move(format), session_.output());
    return {};
  }
  if (!copy.is_from) {
    return fmt::format("COPY {}", CopyOut(*result.more, std::move(format), session_.output(),
                                          interrupter_.token()));
  }
  copy_ = std::make_unique<CopyIn>(std::move(result.sink), std::move(format), copy.table.name,
                                   session_.output(), services_.budget);
  return {};
}

bool QueryProtocol::ContinueCopy(FrontendType type, std::string_view body, Patience patience) {
  // A client may have sent these before it knew that its statement was a COPY.
  if (type == FrontendType::kSync || type == FrontendType::kFlush) return true;

  const bool may_gather = type == FrontendType::kCopyData && !interrupter_.token().cancelled();
  if (may_gather && copy_->TryGather(body)) return true;
  if (patience == Patience::kNone) return false;
  interrupter_.CheckDeadline(services_.clock.Steady());
  interrupter_.token().ThrowIfCancelled();

  if (type == FrontendType::kCopyData) {
    copy_->Load(body);
  } else if (type == FrontendType::kCopyDone) {
    FinishCopy();
  } else if (type == FrontendType::kCopyFail) {
    const std::string reason = MakePrintable(body.substr(0, body.find('\0')));
    throw copy_->AtNextLine({SqlState::kQueryCanceled, "COPY from stdin failed: " + reason});
  } else {
    throw copy_->AtNextLine({SqlState::kProtocolViolation,
                             fmt::format("unexpected message type 0x{:02X} during COPY from stdin",
                                         static_cast<int>(type))});
  }
  return true;
}

void QueryProtocol::FinishCopy() {
  const std::string tag = fmt::format("COPY {}", copy_->Finish());
  copy_.reset();
  CompletePaused(tag);
}

bool QueryProtocol::WriteLive(Patience patience) {
  const bool may_wait = patience == Patience::kMayWait;
  interrupter_.CheckDeadline(services_.clock.Steady());
  interrupter_.token().ThrowIfCancelled();
  const LiveReply::Step step = live_->Continue(may_wait);
  if (step != LiveReply::Step::kEnded) return step == LiveReply::Step::kWaits;

  // The end of a simple query may run further statements, commit or send.
  const bool ends_at_once = !script_ || (script_->next == script_->statements.size() &&
                                         session_.status() == pg::TransactionStatus::kInBlock);
  if (!may_wait && !ends_at_once) return false;
  const std::optional<std::string> tag = std::exchange(live_, nullptr)->Finish();
  interrupter_.SetDeadline(std::nullopt);
  if (!tag) {
    writer().PortalSuspended();
  } else if (ends_at_once) {
    writer().CommandComplete(*tag);
  } else {
    CompletePaused(*tag);
  }
  return true;
}

void QueryProtocol::CompletePaused(std::string_view tag) {
  if (!script_) {
    writer().CommandComplete(tag);
    return;
  }
  sql_ = script_->sql;
  CompleteSimple(*script_, tag);
  RunScript(*script_);
}

PortalPtr QueryProtocol::GetPortal(std::string_view name) {
  if (PortalPtr portal = session_.portals().Find(name)) return portal;
  // The failure has closed the transaction's portals, which their client cannot know.
  if (session_.status() == pg::TransactionStatus::kFailed) {
    throw SqlError(
        SqlState::kInFailedSqlTransaction,
        "current transaction is aborted, commands ignored until end of transaction block");
  }
  throw SqlError(SqlState::kInvalidCursorName, fmt::format("portal \"{}\" does not exist", name));
}

void QueryProtocol::StartTimeout() {
  const std::chrono::milliseconds timeout = session_.settings().statement_timeout();
  std::optional<Interrupter::TimePoint> deadline;
  if (timeout.count() > 0) deadline = services_.clock.Steady() + timeout;
  interrupter_.SetDeadline(deadline);
}

size_t QueryProtocol::WriteRows(Cursor& cursor, std::span<const pg::Format> formats, size_t limit,
                                Patience patience) {
  ClientOutput& output = session_.output();
  size_t written = 0;
  while (written < limit) {
    const std::optional<Cursor::Rows> rows = cursor.Forward(limit - written);
    if (!rows) break;
    CheckFormats(formats, rows->batch->columns.size());
    for (size_t row = rows->begin; row < rows->end; ++row) {
      writer().DataRow(rows->batch->columns, row, formats);
      if (output.full() && patience == Patience::kMayWait) {
        output.Send();
        interrupter_.token().ThrowIfCancelled();
      }
    }
    written += rows->size();
  }
  return written;
}

}  // namespace freshet
