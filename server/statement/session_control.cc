// Gives the functions of sql/functions/session_control.cc their session.

#include "sql/functions/session_control.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "server/coordinator/coordinator.h"
#include "server/statement/change_setting.h"
#include "server/statement/statement_environment.h"
#include "server/transaction/session_directory.h"
#include "sql/catalog/privileges.h"

namespace freshet {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kExitCheckInterval{5};

class StatementSession final : public SessionControl {
 public:
  explicit StatementSession(const StatementContext& context)
      : context_(context),
        activity_(context.session.activity),
        directory_(context.services.sessions),
        statement_start_(context.transaction.start_time()) {
    // A transaction's first statement arrives just before it starts, and the two count as one time.
    if (activity_ == nullptr) return;
    const TimestampTz arrival = activity_->own().query_start.value_or(statement_start_);
    statement_start_.micros = std::max(statement_start_.micros, arrival.micros);
  }

  std::optional<std::string> GetSetting(std::string_view name, bool missing_ok) override {
    const Settings& settings = context_.session.settings;
    if (missing_ok && !settings.TryGet(name)) return std::nullopt;
    return std::string(settings.Get(name));
  }

  void SetSetting(std::string_view name, std::optional<std::string_view> value,
                  bool local) override {
    ChangeSetting(context_.services, context_.session, context_.transaction, name, value, local);
  }

  int32_t process_id() override { return context_.session.process_id; }

  // Row ids only grow, and the next one is stored with every commit.
  int64_t transaction_id() override {
    const auto draw = [this] { return context_.services.coordinator.NewRowIds(1); };
    if (activity_ == nullptr) return draw();
    return activity_->TransactionId(context_.transaction.start_time(), draw);
  }

  std::optional<std::string_view> query() override {
    if (activity_ == nullptr) return std::nullopt;
    return activity_->WholeQuery();
  }

  Endpoint client() override { return connection().client; }
  Endpoint server() override { return connection().server; }
  TimestampTz statement_start() override { return statement_start_; }
  TimestampTz server_start() override { return directory_.start_time(); }

  std::vector<int32_t> BlockersOf(int32_t process_id) override {
    return context_.services.locks.BlockersOf(process_id);
  }

  void Sleep(std::chrono::microseconds duration) override {
    const WaitScope wait({"Timeout", "PgSleep"});
    const steady_clock::time_point end = steady_clock::now() + duration;
    for (auto now = steady_clock::now(); now < end; now = steady_clock::now()) {
      std::this_thread::sleep_until(std::min(end, now + kCancelCheckInterval));
      context_.cancel.ThrowIfCancelled();
    }
  }

  bool Cancel(int32_t process_id) override {
    if (!CheckTarget(process_id, "must be a superuser to cancel superuser query",
                     "must be a member of the role whose query is being canceled or member of "
                     "pg_signal_backend")) {
      return false;
    }
    directory_.Cancel(process_id);
    context_.cancel.ThrowIfCancelled();  // The target may be this session.
    return true;
  }

  bool Terminate(int32_t process_id, std::chrono::milliseconds patience) override {
    if (!CheckTarget(process_id, "must be a superuser to terminate superuser process",
                     "must be a member of the role whose process is being terminated or member of "
                     "pg_signal_backend")) {
      return false;
    }
    directory_.Terminate(process_id);
    context_.cancel.ThrowIfCancelled();
    return patience.count() == 0 || AwaitExit(process_id, patience);
  }

 private:
  ClientInfo connection() const {
    return activity_ != nullptr ? activity_->own().connection : ClientInfo();
  }

  void Warn(std::string message) const {
    context_.output.Warn(SqlError(SqlState::kWarning, std::move(message)));
  }

  bool CheckTarget(int32_t process_id, const char* needs_superuser,
                   const char* needs_membership) const {
    const std::optional<RelationId> target = directory_.RoleOf(process_id);
    if (!target) {
      Warn(fmt::format("PID {} is not a PostgreSQL backend process", process_id));
      return false;
    }
    const Catalog& catalog = *context_.view.catalog;
    const RelationId role = catalog.viewpoint().role;
    if (IsSuperuser(catalog, *target) && !IsSuperuser(catalog, role))
      throw SqlError(SqlState::kInsufficientPrivilege, needs_superuser);
    if (!HasRightsOf(catalog, role, *target) && !HasRightsOf(catalog, role, kSignalBackendRole))
      throw SqlError(SqlState::kInsufficientPrivilege, needs_membership);
    return true;
  }

  bool AwaitExit(int32_t process_id, std::chrono::milliseconds patience) const {
    const WaitScope wait({"IPC", "BackendTermination"});
    const steady_clock::time_point end = steady_clock::now() + patience;
    while (directory_.RoleOf(process_id)) {
      if (steady_clock::now() >= end) {
        Warn(fmt::format("backend with PID {} did not terminate within {} milliseconds", process_id,
                         patience.count()));
        return false;
      }
      std::this_thread::sleep_for(kExitCheckInterval);
      context_.cancel.ThrowIfCancelled();
    }
    return true;
  }

  const StatementContext& context_;
  SessionActivity* activity_;  // Null for a session inside the server.
  SessionDirectory& directory_;
  TimestampTz statement_start_;
};

}  // namespace

std::shared_ptr<SessionControl> MakeSessionControl(const StatementContext& context) {
  return std::make_shared<StatementSession>(context);
}

}  // namespace freshet
