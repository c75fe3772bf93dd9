#include "server/session/session.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <array>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/ddl/access.h"
#include "server/ddl/job_control.h"
#include "server/ddl/upkeep.h"
#include "server/flink/run_flink.h"
#include "server/session/run_statement.h"
#include "server/settings/known_settings.h"
#include "server/settings/search_path.h"
#include "server/statement/change_setting.h"
#include "server/statement/foreign_keys.h"
#include "server/statement/reading.h"
#include "server/statement/row_locker.h"
#include "server/statement/start_over.h"
#include "server/statement/table_locks.h"
#include "server/statement/temporary_relations.h"
#include "sql/ast/feed.h"
#include "sql/parser/dialect_switch.h"

namespace freshet {
namespace {

using Status = pg::TransactionStatus;

std::string_view IsolationName(ast::IsolationLevel level) {
  switch (level) {
    case ast::IsolationLevel::kReadUncommitted:
      return "read uncommitted";
    case ast::IsolationLevel::kReadCommitted:
      return "read committed";
    case ast::IsolationLevel::kRepeatableRead:
      return "repeatable read";
    case ast::IsolationLevel::kSerializable:
      break;
  }
  return "serializable";
}

std::string_view OnOrOff(bool value) { return value ? "on" : "off"; }

SqlError NoTransaction() {
  return {SqlState::kNoActiveSqlTransaction, "there is no transaction in progress"};
}

SqlError OnlyInBlocks(std::string_view command) {
  return {SqlState::kNoActiveSqlTransaction,
          fmt::format("{} can only be used in transaction blocks", command)};
}

void CheckReadOnly(const BoundStatement& bound) {
  if (const std::optional<std::string> name = WritingCommandName(bound)) {
    throw SqlError(SqlState::kReadOnlySqlTransaction,
                   fmt::format("cannot execute {} in a read-only transaction", *name));
  }
}

void NoticeCluster(std::span<const ast::Option> storage_parameters, ClientOutput& output) {
  for (const ast::Option& option : storage_parameters) {
    if (option.name.text == "in cluster")
      output.Notice("IN CLUSTER has no effect: one server runs everything");
  }
}

void NoticeIdleClauses(const PreparedStatement& statement, ClientOutput& output) {
  if (const auto* view = statement.As<ast::CreateView>())
    NoticeCluster(view->storage_parameters, output);
  if (const auto* index = statement.As<ast::CreateIndex>())
    NoticeCluster(index->storage_parameters, output);
  const auto* source = statement.As<ast::CreateSource>();
  const auto* sink = statement.As<ast::CreateSink>();
  if (source == nullptr && sink == nullptr) return;
  for (const std::string& notice : (source != nullptr ? source->feed : sink->feed)->notices)
    output.Notice(notice);
}

// Gives nothing if the statement must be bound and run again.
std::optional<StatementResult> RunOnce(const CompiledPtr& compiled,
                                       const StatementContext& context) {
  const auto run = [&] {
    std::optional<StatementResult> result = RunStatement(compiled, context);
    if (result && compiled->locks_rows) HoldResult(*result, context.services.budget);
    return result;
  };
  if (!compiled->locks_rows && !FollowsForeignKeys(compiled->bound, *context.view.catalog))
    return run();
  return RunUnlessStale(context.transaction, run);
}

}  // namespace

Session::Session(const Services& services, ClientLink& link, const CancelToken& cancel)
    : services_(services),
      cancel_(cancel),
      state_{statements_, &portals_},
      output_(link, state_.settings),
      block_(services, state_) {}

void Session::CheckRunnable(const PreparedStatement& statement) const {
  if (status() == Status::kFailed && !statement.EndsTransaction() && !statement.empty()) {
    throw SqlError(
        SqlState::kInFailedSqlTransaction,
        "current transaction is aborted, commands ignored until end of transaction block");
  }
}

void Session::Prepare(PreparedStatement& statement) {
  CheckRunnable(statement);
  if (statement.empty() || statement.command() != nullptr) return;
  statement.Compile(NewContext({}).view.catalog);
}

StatementResult Session::Execute(PreparedStatement& statement, std::span<const Value> parameters,
                                 bool among_several) {
  CheckRunnable(statement);
  if (const ast::Command* command = statement.command()) {
    among_several_ = among_several;
    OpenTransaction();
    return std::visit([this](const auto& kind) { return Run(kind); }, *command);
  }
  if (const auto* access = statement.As<ast::AccessPtr>()) {
    if (block_.is_open() || among_several) CheckMayJoinBlock(**access);
  }
  if (statement.As<ast::SetConstraints>() != nullptr) {
    among_several_ = among_several;
    WarnOutsideBlock("SET CONSTRAINTS");
  }
  for (;;) {
    const StatementContext context = NewContext(parameters);
    CompiledPtr compiled = statement.Compile(context.view.catalog);
    if (!AreComplete(compiled->indexes, *context.view.snapshot))
      compiled = statement.CompileWithoutIndexes(context.view.catalog);
    if (state_.settings.read_only()) CheckReadOnly(compiled->bound);
    if (std::optional<StatementResult> result = RunOnce(compiled, context)) {
      NoticeIdleClauses(statement, context.output);
      // As in ksqlDB, each of its commands stands whatever becomes of the next.
      if (statement.As<ast::KsqlPtr>() != nullptr && !statement.returns_rows()) FinishImplicit();
      return std::move(*result);
    }
  }
}

std::optional<StatementResult> Session::TryExecuteAtOnce(const PreparedStatement& statement,
                                                         std::span<const Value> parameters) {
  CheckRunnable(statement);
  const CompiledPtr& compiled = statement.last_compiled();
  if (compiled == nullptr || !compiled->point_read) return std::nullopt;
  const StatementContext context = NewContext(parameters);
  if (compiled->catalog != context.view.catalog) return std::nullopt;

  const Plan& plan = std::get<BoundQuery>(compiled->bound).plan;
  std::optional<Batch> row = TryReadRow(plan, *compiled->point_read, context);
  if (!row) return std::nullopt;
  return StatementResult{.tag = "SELECT", .counts_rows = true, .batch = std::move(*row)};
}

std::optional<StatementResult> Session::TryInsertAtOnce(const PreparedStatement& statement,
                                                        std::span<const Value> parameters) {
  const CompiledPtr& compiled = statement.last_compiled();
  if (compiled == nullptr || !compiled->is_quick_insert || block_.is_open()) return std::nullopt;
  if (state_.settings.read_only() || state_.settings.repeatable_read()) return std::nullopt;
  const StatementContext context = NewContext(parameters);
  if (compiled->catalog != context.view.catalog) return std::nullopt;

  LockSet& locks = context.transaction.locks();
  const absl::Cleanup restore = [&locks] { locks.set_impatient(false); };
  locks.set_impatient(true);
  try {
    return RunStatement(compiled, context);
  } catch (const WouldWait&) {
    return std::nullopt;  // It has written nothing, and the next try needs the locks that it took.
  }
}

// DISCARD PLANS finds nothing to do: a plan depends on the catalog alone, and follows it.
void Session::Discard(ast::Discard what) {
  if (what == ast::Discard::kAll || what == ast::Discard::kTemporary)
    DropTemporaryRelations(NewContext({}));
  if (what == ast::Discard::kAll || what == ast::Discard::kSequences) {
    state_.sequence_values.clear();
    state_.last_sequence = {};
  }
  if (what != ast::Discard::kAll) return;
  ChangeSetting(kSessionAuthorization, std::nullopt, /*local=*/false);
  ChangeSetting(kRole, std::nullopt, /*local=*/false);
  state_.advisory_locks->UnlockAll();
  state_.statement_set.reset();
  state_.ksql_variables.clear();
  portals_.CloseAll();
  statements_.RemoveNamed();
  state_.settings.ResetAll();
}

void Session::Fail() {
  FailStatementSet(state_);
  block_.Fail();
}

void Session::FinishImplicit() {
  if (!block_.is_open()) Commit(/*chain=*/false);
}

void Session::Commit(bool chain) {
  if (block_.has_transaction() && !OpenTransaction().deferred().checks.empty()) {
    try {
      while (!RunDeferredChecks(NewContext({}))) cancel_.ThrowIfCancelled();
    } catch (...) {
      block_.Rollback();  // A commit that fails ends the block too.
      throw;
    }
  }
  for (const SqlError& warning : block_.Commit(chain)) output_.Warn(warning);
}

StatementContext Session::NewContext(std::span<const Value> parameters) {
  const Settings& settings = state_.settings;
  Transaction& transaction = OpenTransaction();
  if (settings.repeatable_read() && settings.Get(kTransactionIsolation) == "serializable")
    transaction.MakeSerializable();
  return ContextFor(transaction.Read(settings.repeatable_read()), parameters);
}

// For what is no query. A snapshot that is to be kept is taken after it, with what it waited for.
StatementContext Session::NewCommandContext() {
  if (OpenTransaction().has_read()) return NewContext({});
  const SnapshotPtr newest = services_.coordinator.Current();
  return ContextFor({newest, newest->catalog}, {});
}

StatementContext Session::ContextFor(ReadView view, std::span<const Value> parameters) {
  Transaction& transaction = OpenTransaction();
  transaction.locks().set_timeout(state_.settings.lock_timeout());
  view.catalog = catalog_as_seen_.Get(std::move(view.catalog), state_);
  return {services_, transaction, std::move(view), parameters, cancel_, output_, state_};
}

void Session::WarnOutsideBlock(std::string_view command) {
  if (!block_.is_open() && !among_several_) output_.Warn(OnlyInBlocks(command));
}

void Session::SetModes(const ast::TransactionModes& modes) {
  if (modes.isolation) {
    ChangeSetting(kTransactionIsolation, IsolationName(*modes.isolation), /*local=*/true);
  }
  if (modes.read_only) {
    ChangeSetting(kTransactionReadOnly, OnOrOff(*modes.read_only), /*local=*/true);
  }
  if (modes.deferrable) {
    ChangeSetting("transaction_deferrable", OnOrOff(*modes.deferrable), /*local=*/true);
  }
}

void Session::ChangeSetting(std::string_view name, std::optional<std::string_view> value,
                            bool local) {
  const std::string isolation(state_.settings.Get(kTransactionIsolation));
  freshet::ChangeSetting(services_, state_, OpenTransaction(), name, value, local);
  if (block_.has_savepoints() && state_.settings.Get(kTransactionIsolation) != isolation) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction");
  }
  if (block_.was_read_only_at_savepoint() && !state_.settings.read_only()) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   "cannot set transaction read-write mode inside a read-only transaction");
  }
}

StatementResult Session::Run(const ast::Begin& begin) {
  if (status() == Status::kInBlock) {
    output_.Warn(
        SqlError(SqlState::kActiveSqlTransaction, "there is already a transaction in progress"));
  }
  SetModes(begin.modes);
  block_.Begin();
  return {.tag = begin.is_start ? "START TRANSACTION" : "BEGIN"};
}

StatementResult Session::Run(const ast::Commit& commit) {
  if (status() == Status::kFailed) return Run(ast::Rollback{commit.chain});
  if (!block_.is_open() && commit.chain) throw OnlyInBlocks("COMMIT AND CHAIN");
  if (!block_.is_open()) output_.Warn(NoTransaction());
  Commit(commit.chain);
  return {.tag = "COMMIT"};
}

StatementResult Session::Run(const ast::Rollback& rollback) {
  if (!block_.is_open() && rollback.chain) throw OnlyInBlocks("ROLLBACK AND CHAIN");
  if (!block_.is_open()) output_.Warn(NoTransaction());
  for (const SqlError& warning : block_.Rollback(rollback.chain)) output_.Warn(warning);
  return {.tag = "ROLLBACK"};
}

StatementResult Session::Run(const ast::Savepoint& savepoint) {
  using Action = ast::Savepoint::Action;
  if (savepoint.action == Action::kDefine) {
    if (!block_.is_open()) throw OnlyInBlocks("SAVEPOINT");
    block_.DefineSavepoint(savepoint.name);
    return {.tag = "SAVEPOINT"};
  }
  if (savepoint.action == Action::kRelease) {
    if (!block_.is_open()) throw OnlyInBlocks("RELEASE SAVEPOINT");
    block_.Release(savepoint.name);
    return {.tag = "RELEASE"};
  }
  if (!block_.is_open()) throw OnlyInBlocks("ROLLBACK TO SAVEPOINT");
  block_.RollBackTo(savepoint.name);
  return {.tag = "ROLLBACK"};
}

StatementResult Session::Run(const ast::SetTransaction& set) {
  if (!set.for_session) {
    WarnOutsideBlock("SET TRANSACTION");
    SetModes(set.modes);
    return {.tag = "SET"};
  }
  if (set.modes.isolation) {
    state_.settings.Set("default_transaction_isolation", IsolationName(*set.modes.isolation),
                        /*local=*/false);
  }
  if (set.modes.deferrable) {
    state_.settings.Set("default_transaction_deferrable", OnOrOff(*set.modes.deferrable),
                        /*local=*/false);
  }
  if (set.modes.read_only) {
    state_.settings.Set("default_transaction_read_only", OnOrOff(*set.modes.read_only),
                        /*local=*/false);
  }
  return {.tag = "SET"};
}

StatementResult Session::Run(const ast::Set& set) {
  if (set.local) WarnOutsideBlock("SET LOCAL");
  const SettingDefinition* known = FindSetting(set.name);
  if (set.values.size() > 1 && (known == nullptr || !known->is_list)) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("SET {} takes only one argument", set.name));
  }
  if (set.values.empty()) {
    ChangeSetting(set.name, std::nullopt, set.local);
  } else if (set.name == kSearchPath) {
    ChangeSetting(set.name, SpellSearchPath(set.values), set.local);
  } else {
    ChangeSetting(set.name, absl::StrJoin(set.values, ", "), set.local);
  }
  if (set.name == "cluster") output_.Notice("cluster has no effect: one server runs everything");
  return {.tag = "SET"};
}

StatementResult Session::Run(const ast::Reset& reset) {
  if (reset.name) {
    ChangeSetting(*reset.name, std::nullopt, /*local=*/false);
  } else {
    state_.settings.ResetAll();
  }
  return {.tag = "RESET"};
}

StatementResult Session::Run(const ast::Show& show) {
  if (show.name) {
    std::array<std::vector<std::string>, 1> column;
    column[0].emplace_back(state_.settings.Get(*show.name));
    return TextResult("SHOW", column);
  }
  std::array<std::vector<std::string>, 3> columns;
  auto& [names, values, descriptions] = columns;
  for (const SettingDefinition& setting : KnownSettings()) {
    names.emplace_back(setting.name);
    values.emplace_back(state_.settings.Get(setting.name));
    descriptions.emplace_back(setting.description);
  }
  return TextResult("SHOW", columns);
}

StatementResult Session::Run(const ast::LockTables& lock) {
  if (!block_.is_open() && !among_several_) throw OnlyInBlocks("LOCK TABLE");
  while (!LockNamedTables(lock, NewCommandContext())) cancel_.ThrowIfCancelled();
  return {.tag = "LOCK TABLE"};
}

StatementResult Session::Run(const ast::Upkeep& upkeep) {
  if (upkeep.kind == ast::Upkeep::Kind::kVacuum && (block_.is_open() || among_several_))
    throw SqlError(SqlState::kActiveSqlTransaction, "VACUUM cannot run inside a transaction block");
  return RunUpkeep(upkeep, NewCommandContext());
}

StatementResult Session::Run(const ast::Flush& /*flush*/) {
  FlushJobs(NewCommandContext());
  return {.tag = "FLUSH"};
}

StatementResult Session::Run(const ast::Deallocate& deallocate) {
  if (!deallocate.name) {
    statements_.RemoveNamed();
    return {.tag = "DEALLOCATE ALL"};
  }
  statements_.Get(*deallocate.name);  // Unlike the protocol's Close, this needs it to exist.
  statements_.Remove(*deallocate.name);
  return {.tag = "DEALLOCATE"};
}

SqlDialect Session::dialect() const {
  return FindDialect(state_.settings.Get(kDialectSetting)).value();
}

}  // namespace freshet
