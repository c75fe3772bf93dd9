// Reads SQL text into statements.
#pragma once

#include <string_view>
#include <vector>

#include "sql/ast/statement.h"

namespace freshet {

// The statements of `sql`, without the empty ones. The caller has checked that it is UTF-8.
// Throws a positioned error: 42601 for bad syntax, 0A000 for SQL that Freshet does not run, and
// 54001 for nesting that is too deep. It begins at byte `start` in `dialect`, and reads what
// follows a SET sql_dialect in the dialect that is named.
std::vector<ast::Statement> Parse(std::string_view sql, SqlDialect dialect = SqlDialect::kPostgres,
                                  size_t start = 0);

}  // namespace freshet
