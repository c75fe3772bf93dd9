#include "sql/parser/nodes.h"

#include <algorithm>
#include <memory>

#include "sql/parser/errors.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

void RaiseAbove(ast::Expr& parent, const ast::Expr& arg) {
  parent.height = std::max(parent.height, arg.height + 1);
  if (parent.height > kMaxExpressionDepth) {
    throw TooComplex(kMaxExpressionDepth, "levels in an expression").At(parent.position);
  }
}

}  // namespace

ast::Expr MakeNode(ast::Expr::Node node, size_t position, std::vector<ast::Expr> args) {
  ast::Expr expr{std::move(node), std::move(args), position};
  for (const ast::Expr& arg : expr.args) RaiseAbove(expr, arg);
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

void AddArgument(ast::Expr& parent, ast::Expr arg) {
  RaiseAbove(parent, arg);
  parent.args.push_back(std::move(arg));
}

}  // namespace freshet
