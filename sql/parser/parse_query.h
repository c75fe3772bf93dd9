// The grammar of queries: WITH, SELECT, VALUES, set operations, ORDER BY and LIMIT.
#pragma once

#include <optional>
#include <vector>

#include "sql/ast/query.h"
#include "sql/parser/token_stream.h"

namespace freshet {

ast::Query ParseQuery(TokenStream& in);
ast::Query ParseParenthesizedQuery(TokenStream& in);

struct WrittenWith {
  std::vector<ast::CommonTable> tables;  // None if there is no WITH.
  bool recursive = false;
};

// For a statement that must read its WITH clause to learn whether it is a query.
WrittenWith ParseWith(TokenStream& in);

struct IntoClause {
  ast::QualifiedName table;
  bool unlogged = false;
};

// With `into`, the first SELECT may have that clause.
ast::Query ParseQueryAfterWith(TokenStream& in, WrittenWith with,
                               std::optional<IntoClause>* into = nullptr);

// Whether a parenthesis comes next and holds a query, rather than an expression, a join or a list
// of columns, any of which may begin with more parentheses.
bool AtParenthesizedQuery(const TokenStream& in);

// Reads the name of a relation, and gives SELECT * FROM it.
ast::Query ParseWholeTable(TokenStream& in);

std::vector<ast::SelectItem> ParseSelectList(TokenStream& in);
std::optional<ast::Expr> ParseWhere(TokenStream& in);
std::vector<ast::OrderItem> ParseOrderBy(TokenStream& in);  // Nothing if there is no ORDER BY.

}  // namespace freshet
