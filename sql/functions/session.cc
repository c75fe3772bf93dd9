// Functions that describe the server, the session and the transaction.

#include "sql/functions/families.h"
#include "sql/functions/kernel.h"

namespace freshet {
namespace {

TimestampTz Now(const KernelCall& call) noexcept { return call.transaction_start; }
Timestamp LocalNow(const KernelCall& call) noexcept { return {call.transaction_start.micros}; }
Date Today(const KernelCall& call) noexcept { return TimestampToDate(LocalNow(call)); }
Time LocalTime(const KernelCall& call) noexcept { return {MicrosOfDay(LocalNow(call))}; }

// Drivers read the PostgreSQL version from the start of this.
std::string_view Version() noexcept { return "PostgreSQL 15.0 (Freshet " FRESHET_VERSION ")"; }

// A server has one database, one schema and one role.
std::string_view CurrentDatabase() noexcept { return "freshet"; }
std::string_view CurrentSchema() noexcept { return "public"; }
std::string_view CurrentUser() noexcept { return "freshet"; }

}  // namespace

void RegisterSessionFunctions(FunctionRegistry& registry) {
  for (const std::string_view name : {"now", "current_timestamp", "transaction_timestamp"})
    registry.Add<Now>(name, Volatility::kStable);
  registry.Add<LocalNow>("localtimestamp", Volatility::kStable);
  registry.Add<LocalTime>("localtime", Volatility::kStable);
  registry.Add<Today>("current_date", Volatility::kStable);
  registry.Add<Version>("version", Volatility::kStable);
  for (const std::string_view name : {"current_database", "current_catalog"})
    registry.Add<CurrentDatabase>(name, Volatility::kStable);
  registry.Add<CurrentSchema>("current_schema", Volatility::kStable);
  for (const std::string_view name : {"current_user", "current_role", "session_user", "user"})
    registry.Add<CurrentUser>(name, Volatility::kStable);
}

}  // namespace freshet
