#include "server/ddl/access.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include "server/coordinator/coordinator.h"
#include "server/ddl/ddl.h"
#include "server/settings/known_settings.h"
#include "server/settings/search_path.h"
#include "server/statement/session_state.h"
#include "server/statement/table_locks.h"
#include "server/transaction/session_directory.h"
#include "sql/access/access_edit.h"
#include "sql/catalog/privileges.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

// A client that has just disconnected may take a moment to be gone.
constexpr std::chrono::seconds kVacateTimeout{5};
constexpr std::chrono::milliseconds kVacateInterval{10};

// Every log-in costs the client so many rounds, and a door that is given the password the server.
constexpr int kMaxScramIterations = 1'000'000;

// Stands for a definition among the keys of its rows. Locking that, and not the whole relation,
// lets GRANT pass those who write a table or create in a schema, as it does in PostgreSQL.
constexpr uint64_t kDefinitionKey = 0x6772616e7473;

std::string MakeVerifier(const std::string& password) {
  if (password.empty()) return "";
  const std::optional<pg::ScramVerifier> ready = pg::ScramVerifier::Parse(password);
  if (!ready) return pg::MakeScramVerifier(password).ToString();
  if (ready->iterations > kMaxScramIterations) {
    throw SqlError(
        SqlState::kInvalidParameterValue,
        fmt::format("a SCRAM verifier may have at most {} iterations", kMaxScramIterations));
  }
  return ready->Accepts("") ? "" : password;
}

StoredSetting CheckSetting(const std::string& name, const std::vector<std::string>& values) {
  const SettingDefinition* known = FindSetting(name);
  StoredSetting setting{.name = known != nullptr ? std::string(known->name) : name};
  if (values.empty()) return setting;
  if (values.size() > 1 && (known == nullptr || !known->is_list)) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("SET {} takes only one argument", name));
  }
  setting.value = name == kSearchPath ? SpellSearchPath(values) : absl::StrJoin(values, ", ");
  Settings().SetInitial(setting.name, setting.value);
  return setting;
}

bool LockChanged(const AccessOutcome& outcome, const StatementContext& context) {
  std::set<RelationId> ids;
  for (const CatalogChange& change : outcome.changes) {
    if (const auto* replace = std::get_if<ReplaceRelation>(&change)) ids.insert(replace->after->id);
    if (const auto* remove = std::get_if<RemoveRelation>(&change)) ids.insert(remove->id);
  }
  for (const RelationId id : ids) {
    const LockId lock = RowLock(id, kDefinitionKey);
    context.transaction.locks().Acquire({&lock, 1}, context.cancel);
  }
  const CatalogPtr& seen = context.view.snapshot->catalog;
  const CatalogPtr newest = context.services.coordinator.Current()->catalog;
  if (!std::ranges::all_of(ids,
                           [&](RelationId id) { return seen->Find(id) == newest->Find(id); })) {
    if (context.transaction.keeps_snapshot()) throw SerializationFailure();
    return false;
  }
  return std::ranges::all_of(outcome.dropped, [&](const RelationPtr& relation) {
    return relation->kind != RelationKind::kTable || LockForDropping(*relation, context);
  });
}

void EndSessions(const Relation& database, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const RelationId user = catalog.viewpoint().role;
  SessionDirectory& sessions = context.services.sessions;
  const std::vector<int32_t> process_ids = sessions.SessionsIn(database.id);
  for (const int32_t process_id : process_ids) {
    const RelationId role = sessions.RoleOf(process_id).value_or(user);
    if (IsSuperuser(catalog, role) && !IsSuperuser(catalog, user))
      throw Denied("must be a superuser to terminate superuser process");
    if (!HasRightsOf(catalog, user, role) && !HasRightsOf(catalog, user, kSignalBackendRole)) {
      throw Denied(
          "must be a member of the role whose process is being terminated or member of "
          "pg_signal_backend");
    }
  }
  for (const int32_t process_id : process_ids) sessions.Terminate(process_id);
}

// They outlast their session by a moment.
bool HasTemporaryRelations(const Relation& database, const Services& services) {
  const CatalogPtr newest = services.coordinator.Current()->catalog;
  return std::ranges::any_of(newest->relations(), [&database](const auto& entry) {
    return entry.second->temporary && entry.second->database == database.id;
  });
}

void AwaitVacant(const Relation& database, const StatementContext& context) {
  const Clock& clock = context.services.clock;
  const auto deadline = clock.Steady() + kVacateTimeout;
  for (;;) {
    const size_t count = context.services.sessions.SessionsIn(database.id).size();
    if (count == 0 && !HasTemporaryRelations(database, context.services)) return;
    context.cancel.ThrowIfCancelled();
    if (clock.Steady() >= deadline) {
      throw SqlError(SqlState::kObjectInUse,
                     fmt::format("database \"{}\" is being accessed by other users", database.name))
          .WithDetail(count == 1
                          ? "There is 1 other session using the database."
                          : fmt::format("There are {} other sessions using the database.", count));
    }
    std::this_thread::sleep_for(kVacateInterval);
  }
}

void MakeChange(const CatalogChange& change, Transaction& transaction) {
  if (const auto* add = std::get_if<AddRelation>(&change)) {
    transaction.Add(add->relation);
  } else if (const auto* replace = std::get_if<ReplaceRelation>(&change)) {
    transaction.Replace(replace->before, replace->after);
  } else {
    transaction.Remove(std::get<RemoveRelation>(change).id);
  }
}

void Drop(const AccessOutcome& outcome, const StatementContext& context) {
  StatementContext inside = context;
  Viewpoint viewpoint = context.view.catalog->viewpoint();
  viewpoint.database = outcome.dropped.front()->database;
  inside.view.catalog =
      std::make_shared<const Catalog>(context.transaction.catalog()->From(std::move(viewpoint)));
  DropRelations({RelationKind::kTable, outcome.dropped, outcome.cascade}, inside);
}

}  // namespace

bool RunAccess(const ast::AccessStatement& statement, const StatementContext& context) {
  const AccessServices services{
      .new_id = [&context] { return context.services.coordinator.NewRelationId(); },
      .make_verifier = MakeVerifier,
      .check_setting = CheckSetting,
      .login_role = context.session.login_role,
  };
  const AccessOutcome outcome = PlanAccess(statement, *context.view.catalog, services);
  if (outcome.vacated != nullptr) {
    if (outcome.force) EndSessions(*outcome.vacated, context);
    AwaitVacant(*outcome.vacated, context);
    // The sessions that left may have created or dropped something meanwhile.
    const bool is_stale =
        context.services.coordinator.Current()->catalog != context.view.snapshot->catalog;
    if (is_stale && !context.transaction.keeps_snapshot()) return false;
  }
  if (!LockChanged(outcome, context)) return false;

  for (const CatalogChange& change : outcome.changes) MakeChange(change, context.transaction);
  if (!outcome.dropped.empty()) Drop(outcome, context);
  for (const SqlError& notice : outcome.notices) {
    const bool is_warning = notice.state() != SqlState::kSuccess;
    context.output.Notify(is_warning ? pg::Severity::kWarning : pg::Severity::kNotice, notice);
  }
  return true;
}

void CheckMayJoinBlock(const ast::AccessStatement& statement) {
  if (std::holds_alternative<ast::CreateDatabase>(statement.node) ||
      std::holds_alternative<ast::DropDatabase>(statement.node)) {
    throw SqlError(SqlState::kActiveSqlTransaction,
                   fmt::format("{} cannot run inside a transaction block", statement.tag));
  }
}

}  // namespace freshet
