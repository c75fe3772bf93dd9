// Functions on settings, sequences, connections and the sessions of a server.

#include "sql/functions/session_control.h"

#include <algorithm>
#include <cmath>

#include "sql/functions/environment.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/sequence_access.h"
#include "sql/types/array.h"
#include "sql/types/inet.h"
#include "sql/types/session_zone.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

using OptionalText = std::optional<std::string_view>;

// A century, so that a deadline cannot overflow.
constexpr std::chrono::microseconds kLongestWait = std::chrono::years(100);

SessionControl& SessionOf(const KernelCall& call) { return EnvironmentOf(call).session(); }

OptionalText FindSetting(std::string_view name, bool missing_ok, Arena& arena,
                         const KernelCall& call) {
  const std::optional<std::string> value = SessionOf(call).GetSetting(name, missing_ok);
  if (!value) return std::nullopt;
  return arena.Copy(*value);
}

OptionalText CurrentSetting(std::string_view name, Arena& arena, const KernelCall& call) {
  return FindSetting(name, /*missing_ok=*/false, arena, call);
}

OptionalText SetConfig(OptionalText name, OptionalText value, std::optional<bool> local,
                       Arena& arena, const KernelCall& call) {
  if (!name) throw SqlError(SqlState::kNullValueNotAllowed, "SET requires parameter name");
  SessionOf(call).SetSetting(*name, value, local.value_or(false));
  return CurrentSetting(*name, arena, call);
}

SqlName ClientEncoding(Arena& arena, const KernelCall& call) {
  return {CurrentSetting("client_encoding", arena, call).value_or("")};
}

OptionalText CurrentQuery(Arena& arena, const KernelCall& call) {
  const OptionalText query = SessionOf(call).query();
  if (!query) return std::nullopt;
  return arena.Copy(*query);
}

int32_t ProcessId(const KernelCall& call) { return SessionOf(call).process_id(); }
int64_t TransactionId(const KernelCall& call) { return SessionOf(call).transaction_id(); }
TimestampTz StatementStart(const KernelCall& call) { return SessionOf(call).statement_start(); }
TimestampTz ServerStart(const KernelCall& call) { return SessionOf(call).server_start(); }
bool IsInRecovery() noexcept { return false; }

template <Endpoint (SessionControl::*kEnd)()>
std::optional<Inet> AddressOf(Arena& arena, const KernelCall& call) {
  const Endpoint endpoint = (SessionOf(call).*kEnd)();
  if (endpoint.address.empty()) return std::nullopt;
  return ParseInet(endpoint.address, arena);
}

template <Endpoint (SessionControl::*kEnd)()>
std::optional<int32_t> PortOf(const KernelCall& call) {
  const Endpoint endpoint = (SessionOf(call).*kEnd)();
  if (endpoint.address.empty()) return std::nullopt;
  return endpoint.port;
}

Void Sleep(double seconds, const KernelCall& call) {
  if (seconds > 0) {
    const double micros =
        std::min(std::ceil(seconds * kMicrosPerSecond), static_cast<double>(kLongestWait.count()));
    SessionOf(call).Sleep(std::chrono::microseconds(static_cast<int64_t>(micros)));
  }
  return {};
}

Void SleepUntil(TimestampTz time, const KernelCall& call) {
  const double micros =
      static_cast<double>(time.micros) - static_cast<double>(WallTime(SystemClock()).micros);
  return Sleep(micros / kMicrosPerSecond, call);
}

Void SleepFor(const Interval& interval, const KernelCall& call) {
  return SleepUntil(AddInSessionZone(WallTime(SystemClock()), interval), call);
}

bool CancelBackend(int32_t process_id, const KernelCall& call) {
  return SessionOf(call).Cancel(process_id);
}

bool TerminateBackend(int32_t process_id, int64_t timeout_millis, const KernelCall& call) {
  if (timeout_millis < 0)
    throw SqlError(SqlState::kNumericValueOutOfRange, "\"timeout\" must not be negative");
  const auto longest = std::chrono::floor<std::chrono::milliseconds>(kLongestWait);
  return SessionOf(call).Terminate(process_id,
                                   std::min(std::chrono::milliseconds(timeout_millis), longest));
}

ArrayOf<int32_t> BlockingProcessIds(int32_t process_id, Arena& arena,
                                    Scratch<CellListBuilder>& blockers, const KernelCall& call) {
  for (const int32_t blocker : SessionOf(call).BlockersOf(process_id)) blockers.AddValue(blocker);
  return MakeArray(blockers, arena);
}

// Statistics are read anew by every scan, so there is no snapshot to clear.
Void ClearStatisticsSnapshot() noexcept { return {}; }

SequenceAccess& SequencesOf(const KernelCall& call) { return EnvironmentOf(call).sequences(); }

int64_t NextValue(RegClass sequence, const KernelCall& call) {
  return SequencesOf(call).Next(sequence.oid());
}

int64_t CurrentValue(RegClass sequence, const KernelCall& call) {
  return SequencesOf(call).Current(sequence.oid());
}

int64_t LastValue(const KernelCall& call) { return SequencesOf(call).Last(); }

int64_t SetPosition(RegClass sequence, int64_t value, bool is_called, const KernelCall& call) {
  SequencesOf(call).Set(sequence.oid(), value, is_called);
  return value;
}

int64_t SetValue(RegClass sequence, int64_t value, const KernelCall& call) {
  return SetPosition(sequence, value, /*is_called=*/true, call);
}

}  // namespace

void RegisterSessionControl(FunctionRegistry& registry) {
  constexpr Volatility kStable = Volatility::kStable;
  constexpr Volatility kVolatile = Volatility::kVolatile;
  registry.Add<CurrentSetting>("current_setting", kStable);
  registry.Add<FindSetting>("current_setting", kStable);
  registry.Add<SetConfig>("set_config", kVolatile);
  registry.Add<ClientEncoding>("pg_client_encoding", kStable);

  registry.Add<ProcessId>("pg_backend_pid", kStable);
  registry.Add<TransactionId>("txid_current", kStable);
  registry.Add<TransactionId>("pg_current_xact_id", kStable);
  registry.Add<CurrentQuery>("current_query", kVolatile);
  registry.Add<StatementStart>("statement_timestamp", kStable);
  registry.Add<ServerStart>("pg_postmaster_start_time", kStable);
  registry.Add<ServerStart>("pg_conf_load_time", kStable);
  registry.Add<IsInRecovery>("pg_is_in_recovery", kVolatile);
  registry.Add<AddressOf<&SessionControl::client>>("inet_client_addr", kStable);
  registry.Add<AddressOf<&SessionControl::server>>("inet_server_addr", kStable);
  registry.Add<PortOf<&SessionControl::client>>("inet_client_port", kStable);
  registry.Add<PortOf<&SessionControl::server>>("inet_server_port", kStable);

  registry.Add<NextValue>("nextval", kVolatile);
  registry.Add<CurrentValue>("currval", kVolatile);
  registry.Add<LastValue>("lastval", kVolatile);
  registry.Add<SetValue>("setval", kVolatile);
  registry.Add<SetPosition>("setval", kVolatile);

  registry.Add<Sleep>("pg_sleep", kVolatile);
  registry.Add<SleepFor>("pg_sleep_for", kVolatile);
  registry.Add<SleepUntil>("pg_sleep_until", kVolatile);
  registry.Add<CancelBackend>("pg_cancel_backend", kVolatile);
  registry.Add<TerminateBackend>("pg_terminate_backend", kVolatile)
      .Names({"pid", "timeout"})
      .Defaults({"0"});
  registry.Add<BlockingProcessIds>("pg_blocking_pids", kVolatile);
  registry.Add<ClearStatisticsSnapshot>("pg_stat_clear_snapshot", kVolatile);
}

}  // namespace freshet
