// Inserts rows that come as JSON objects, as INSERT ... VALUES would, but many at a time.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/statement/statement_context.h"
#include "sql/ast/name.h"

namespace freshet {

// A name that comes outside SQL. It keeps its case only within backticks or double quotes.
std::string KsqlIdentifier(std::string_view written);

// Gives each row's error, if it has one; the others have been written. Throws if the role cannot
// insert into `target`, even with no rows, or if Kafka fails, when any of them may have been.
std::vector<std::optional<SqlError>> InsertJsonRows(const ast::Name& target,
                                                    std::span<const std::string_view> rows,
                                                    const StatementContext& context);

}  // namespace freshet
