#include "sql/parser/parse_primary.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_call.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_type.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

using LiteralKind = ast::Literal::Kind;

ast::Expr TakeLiteral(TokenStream& in, LiteralKind kind) {
  const Token& token = in.Take();
  return MakeLiteralNode(kind, token.text, token.position);
}

ast::Expr ParseParameter(TokenStream& in) {
  const Token& token = in.Take();
  uint32_t number = 0;  // Stays so if the digits overflow.
  std::from_chars(token.text.data(), token.text.data() + token.text.size(), number);
  if (number == 0 || number > kMaxParameters) {
    throw SqlError(SqlState::kUndefinedParameter,
                   fmt::format("there is no parameter ${}", token.text))
        .At(token.position);
  }
  return MakeNode(ast::Parameter{number}, token.position);
}

ast::Expr ParseParenthesized(TokenStream& in) {
  const size_t position = in.position();
  if (AtParenthesizedQuery(in)) throw NotSupported("a subquery in an expression", position);
  in.Expect("(");
  ast::Expr expr = ParseExpr(in);
  if (in.At(",")) throw NotSupported("a row constructor", position);
  in.Expect(")");
  in.Refuse(".", "field selection");
  return expr;
}

ast::Expr ParseCase(TokenStream& in) {
  const size_t position = in.Take().position;
  ast::Case shape{.has_operand = !in.At("when")};
  std::vector<ast::Expr> args;
  if (shape.has_operand) args.push_back(ParseExpr(in));
  do {
    in.Expect("when");
    args.push_back(ParseExpr(in));
    in.Expect("then");
    args.push_back(ParseExpr(in));
  } while (in.At("when"));
  shape.has_else = in.Accept("else");
  if (shape.has_else) args.push_back(ParseExpr(in));
  in.Expect("end");
  return MakeNode(shape, position, std::move(args));
}

ast::Expr ParseTypedLiteral(TokenStream& in) {
  const size_t position = in.position();
  const bool is_interval = in.At("interval");
  ast::TypeName type = ParseTypeName(in);
  if (!in.At(TokenKind::kString)) throw in.SyntaxError();
  ast::Expr text = TakeLiteral(in, LiteralKind::kString);
  if (is_interval && type.modifiers.empty()) ParseIntervalRange(in, type);
  return MakeCastNode(std::move(text), std::move(type), position);
}

// A name, perhaps with a schema and with modifiers, and then a string: timestamptz(3) '...'.
bool AtNamedTypedLiteral(const TokenStream& in) {
  size_t after = in.At(".", 1) ? 3 : 1;
  if (in.At("(", after)) after += in.Peek(after).closer + 1;
  return in.At(TokenKind::kString, after) && AtFunctionName(in);
}

ast::Expr ParseColumnOrStar(TokenStream& in) {
  const size_t position = in.position();
  std::vector<std::string> qualifier;
  std::string name = ParseName(in).text;
  while (in.Accept(".")) {
    if (qualifier.size() == 2) throw NotSupported("a name qualified by a database", position);
    qualifier.push_back(name);
    if (in.Accept("*")) return MakeNode(ast::Star{std::move(qualifier)}, position);
    name = ParseLabel(in).text;
  }
  return MakeNode(ast::ColumnName{std::move(qualifier), std::move(name)}, position);
}

ast::Expr ParseStartingWithName(TokenStream& in) {
  if (in.At("null")) return TakeLiteral(in, LiteralKind::kNull);
  if (in.AtAny({"true", "false"})) return TakeLiteral(in, LiteralKind::kBoolean);
  if (in.At("default")) return MakeNode(ast::Default{}, in.Take().position);
  if (in.At("case")) return ParseCase(in);
  in.Refuse("exists (", "EXISTS");
  in.Refuse("array", "ARRAY");
  in.Refuse("row (", "a row constructor");
  if (AtKeywordTypedLiteral(in) || AtNamedTypedLiteral(in)) return ParseTypedLiteral(in);
  if (AtCall(in)) return ParseCall(in);
  return ParseColumnOrStar(in);
}

}  // namespace

ast::Expr ParsePrimary(TokenStream& in) {
  switch (in.Peek().kind) {
    case TokenKind::kInteger:
      return TakeLiteral(in, LiteralKind::kInteger);
    case TokenKind::kDecimal:
      return TakeLiteral(in, LiteralKind::kDecimal);
    case TokenKind::kString:
      return TakeLiteral(in, LiteralKind::kString);
    case TokenKind::kParameter:
      return ParseParameter(in);
    case TokenKind::kWord:
    case TokenKind::kQuotedName:
      return ParseStartingWithName(in);
    case TokenKind::kPunctuation:
      return ParseParenthesized(in);
    case TokenKind::kOperator:
    case TokenKind::kEnd:
      break;
  }
  throw in.SyntaxError();
}

}  // namespace freshet
