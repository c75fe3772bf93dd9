// Counts the syntax trees and plans of a long SQL text against the memory budget. They take some
// seventy times the text's size, and an INSERT of many rows can be megabytes long.
#pragma once

#include <string_view>

#include "sql/ast/dialect.h"
#include "storage/runtime/memory_budget.h"

namespace freshet {

// An estimate, made before any of it is built. Throws 53200 if the budget has no room.
Reservation ReserveForSql(std::string_view sql, SqlDialect dialect, MemoryBudget& budget);

}  // namespace freshet
