#include "server/session/statement_memory.h"

#include <fmt/core.h>

#include "sql/parser/lexer.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// A short text is not counted, so that a ROLLBACK runs however full the budget is.
constexpr size_t kUncountedSqlBytes = size_t{16} << 10;

// The peak that a long VALUES list reaches, and the copies that a long literal goes through.
constexpr size_t kBytesPerToken = 200;
constexpr size_t kCopiesOfText = 4;

}  // namespace

Reservation ReserveForSql(std::string_view sql, SqlDialect dialect, MemoryBudget& budget) {
  Reservation memory(budget, MemoryUse::kQueries);
  if (sql.size() <= kUncountedSqlBytes) return memory;
  const size_t bytes = CountTokens(sql, dialect) * kBytesPerToken + sql.size() * kCopiesOfText;
  if (memory.TryResize(bytes)) return memory;
  throw SqlError(SqlState::kOutOfMemory, "out of memory")
      .WithDetail(fmt::format("Planning SQL of this length takes about {} MB.", bytes >> 20))
      .WithHint("Send shorter statements, or start the server with a larger --memory.");
}

}  // namespace freshet
