#include "sql/query/query_memory.h"

#include <fmt/core.h>

#include "sql/types/sql_error.h"

namespace freshet {

QueryMemory::QueryMemory(MemoryBudget* budget, std::string_view purpose)
    : budget_(budget), purpose_(purpose) {
  if (budget != nullptr) reservation_ = Reservation(*budget, MemoryUse::kQueries);
}

void QueryMemory::Resize(size_t bytes) {
  if (budget_ == nullptr || reservation_.TryResize(bytes)) return;
  throw SqlError(SqlState::kOutOfMemory, "out of memory")
      .WithDetail(fmt::format(
          "The query's {} needs {} kB, which is more than is free of the server's {} MB.", purpose_,
          bytes >> 10, budget_->limit_bytes() >> 20))
      .WithHint(
          "Read fewer rows or columns, keep the result in a materialized view, or raise --memory.");
}

}  // namespace freshet
