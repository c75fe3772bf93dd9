// Makes the nodes of an expression. Every one is made here, so that none exceeds the depth limit:
// a chain such as 1 + 1 + 1 deepens the tree without deepening the parser's recursion.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "sql/ast/query.h"

namespace freshet {

ast::Expr MakeNode(ast::Expr::Node node, size_t position, std::vector<ast::Expr> args = {});
ast::Expr MakeLiteralNode(ast::Literal::Kind kind, std::string text, size_t position);
ast::Expr MakeCastNode(ast::Expr arg, ast::TypeName type, size_t position);

// A call of the built-in function that some special syntax stands for.
ast::Expr MakeCallNode(std::string name, size_t position, std::vector<ast::Expr> args);

ast::Expr MakeSubqueryNode(ast::Subquery::Kind kind, ast::Query query, size_t position,
                           std::string symbol = "");

void AddArgument(ast::Expr& parent, ast::Expr arg);

// An initializer list would copy.
template <typename... Exprs>
std::vector<ast::Expr> Arguments(Exprs... exprs) {
  std::vector<ast::Expr> args;
  args.reserve(sizeof...(exprs));
  (args.push_back(std::move(exprs)), ...);
  return args;
}

}  // namespace freshet
