// The statements that change streams, tables, types and queries, or write records.
#pragma once

#include <optional>
#include <string>

#include "server/statement/statement_context.h"
#include "sql/ast/ksql.h"

namespace freshet {

// What ksqlDB reports of a command.
struct KsqlStatus {
  std::string tag;         // For a PostgreSQL client: "CREATE STREAM".
  std::string command_id;  // "stream/`X`/create". Empty for a statement that only writes records.
  std::string message;     // "Stream created"
  std::optional<std::string> query_id;
};

// Of a KsqlCreate, KsqlInsertQuery, KsqlInsertValues, KsqlDelete, KsqlUpdate, KsqlAlter, KsqlDrop,
// KsqlCreateType, KsqlDropType or KsqlControl. It commits on its own, apart from the context's
// transaction. Warnings go to the context's output.
KsqlStatus RunKsqlCommand(const ast::KsqlStatement& statement, const StatementContext& context);

}  // namespace freshet
