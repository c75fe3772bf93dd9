// The grammar of Flink's statements. Whatever it has no statement for (transactions, cursors,
// materialized views, roles) is left to PostgreSQL's grammar, with Flink's names and expressions.
#pragma once

#include <optional>

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet::flink {

// Nothing, with no token taken, if the next statement is not one of Flink's own.
std::optional<ast::Statement::Node> ParseOwnStatement(TokenStream& in);

// Whether the next statement is a query of PostgreSQL's catalogs. Flink has none of them, so such a
// query is read as PostgreSQL's, and psql's \d and drivers' look-ups work in any session.
bool AtCatalogQuery(const TokenStream& in);

// Whether a text, which need not parse, begins EXECUTE STATEMENT SET and lacks its END.
bool LeavesStatementSetOpen(std::string_view sql);

}  // namespace freshet::flink
