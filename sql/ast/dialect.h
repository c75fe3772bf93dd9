// The languages that statements are written in.
#pragma once

#include <cstdint>

namespace freshet {

// The numbers are stored: add, never renumber.
enum class SqlDialect : uint8_t { kPostgres = 0, kFlink = 1, kKsql = 2 };

}  // namespace freshet
