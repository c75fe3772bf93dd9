#include "sql/parser/nodes.h"

#include <algorithm>
#include <memory>

#include "sql/parser/errors.h"
#include "sql/parser/query_height.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

void RaiseAbove(ast::Expr& parent, uint32_t height) {
  parent.height = std::max(parent.height, height + 1);
  if (parent.height > kMaxExpressionDepth) {
    throw TooComplex(kMaxExpressionDepth, "levels in an expression").At(parent.position);
  }
}

}  // namespace

ast::Expr MakeNode(ast::Expr::Node node, size_t position, std::vector<ast::Expr> args) {
  ast::Expr expr{std::move(node), std::move(args), position};
  for (const ast::Expr* child : ast::ChildrenOf(expr)) RaiseAbove(expr, child->height);
  return expr;
}

ast::Expr MakeLiteralNode(ast::Literal::Kind kind, std::string text, size_t position) {
  return MakeNode(ast::Literal{kind, std::move(text)}, position);
}

ast::Expr MakeCastNode(ast::Expr arg, ast::TypeName type, size_t position) {
  ast::Cast cast{std::make_unique<ast::TypeName>(std::move(type))};
  return MakeNode(std::move(cast), position, Arguments(std::move(arg)));
}

ast::Expr MakeCallNode(std::string name, size_t position, std::vector<ast::Expr> args) {
  ast::FunctionCall call{.name = {"pg_catalog", std::move(name), position}};
  return MakeNode(std::move(call), position, std::move(args));
}

ast::Expr MakeSubqueryNode(ast::Subquery::Kind kind, ast::Query query, size_t position,
                           std::string symbol) {
  const uint32_t height = HeightOf(query);
  auto shared = std::make_shared<const ast::Query>(std::move(query));
  ast::Expr expr = MakeNode(ast::Subquery{kind, std::move(symbol), std::move(shared)}, position);
  RaiseAbove(expr, height);
  return expr;
}

void AddArgument(ast::Expr& parent, ast::Expr arg) {
  RaiseAbove(parent, arg.height);
  parent.args.push_back(std::move(arg));
}

}  // namespace freshet
