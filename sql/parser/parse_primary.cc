#include "sql/parser/parse_primary.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_expr.h"
#include "sql/parser/flink_names.h"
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

ast::Expr ParseSubscript(TokenStream& in, ast::Expr container, bool chained) {
  const size_t position = in.Take().position;
  std::vector<ast::Expr> args = Arguments(std::move(container));
  ast::Subscript subscript{.chained = chained};
  const bool has_first = !in.At(":");
  if (has_first) args.push_back(ParseExpr(in));
  if (in.Accept(":")) {
    subscript.is_slice = true;
    subscript.has_lower = has_first;
    subscript.has_upper = !in.At("]");
    if (subscript.has_upper) args.push_back(ParseExpr(in));
  }
  in.Expect("]");
  return MakeNode(subscript, position, std::move(args));
}

// Subscripts and fields, which may follow a name, a parameter or a closing parenthesis.
ast::Expr ParseIndirection(TokenStream& in, ast::Expr expr) {
  bool after_subscript = false;
  while (in.AtAny({"[", "."})) {
    const bool chained = std::exchange(after_subscript, in.At("[")) && !in.is_flink();
    if (after_subscript) {
      expr = ParseSubscript(in, std::move(expr), chained);
      continue;
    }
    const size_t position = in.Take().position;
    if (in.Accept("*")) return MakeNode(ast::AllFields{}, position, Arguments(std::move(expr)));
    expr = MakeNode(ast::Field{ParseLabel(in).text}, position, Arguments(std::move(expr)));
  }
  return expr;
}

ast::Expr ParseRow(TokenStream& in) {
  const size_t position = in.position();
  const bool has_keyword = in.Accept("row");
  std::vector<ast::Expr> fields;
  if (!has_keyword || !in.Accept("( )")) fields = ParseParenthesizedList(in, ParseExpr);
  return MakeNode(ast::Row{has_keyword}, position, std::move(fields));
}

void RequirePeriod(const ast::Expr& row, std::string_view side) {
  if (row.args.size() == 2) return;
  throw SqlError(SqlState::kSyntaxError,
                 fmt::format("wrong number of parameters on {} side of OVERLAPS expression", side))
      .At(row.position);
}

// The row itself, unless OVERLAPS follows it.
ast::Expr ParseOverlaps(TokenStream& in, ast::Expr row) {
  const size_t position = in.position();
  if (!in.Accept("overlaps")) return row;
  ast::Expr other = ParseRow(in);
  RequirePeriod(row, "left");
  RequirePeriod(other, "right");
  for (ast::Expr& bound : other.args) row.args.push_back(std::move(bound));
  return MakeCallNode("overlaps", position, std::move(row.args));
}

ast::Expr ParseParenthesized(TokenStream& in) {
  const size_t position = in.position();
  if (AtParenthesizedQuery(in)) {
    return ParseIndirection(
        in, MakeSubqueryNode(ast::Subquery::Kind::kScalar, ParseParenthesizedQuery(in), position));
  }
  std::vector<ast::Expr> items = ParseParenthesizedList(in, ParseExpr);
  if (items.size() == 1) return ParseIndirection(in, std::move(items.front()));
  return ParseOverlaps(in, MakeNode(ast::Row{}, position, std::move(items)));
}

// [element, ...], where either each element or none is itself in brackets.
ast::Expr ParseArrayElements(TokenStream& in, size_t position) {
  const TokenStream::Nesting nesting = in.NestExpression();
  ast::Expr array = MakeNode(ast::Array{}, position);
  in.Expect("[");
  if (in.Accept("]")) return array;
  const bool is_nested = in.At("[");
  do {
    AddArgument(array, is_nested ? ParseArrayElements(in, in.position()) : ParseExpr(in));
  } while (in.Accept(","));
  in.Expect("]");
  return array;
}

ast::Expr ParseArray(TokenStream& in) {
  const size_t position = in.Take().position;
  if (!in.At("(")) return ParseArrayElements(in, position);
  return MakeSubqueryNode(ast::Subquery::Kind::kArray, ParseParenthesizedQuery(in), position);
}

ast::Expr ParseExists(TokenStream& in) {
  const size_t position = in.Take().position;
  return MakeSubqueryNode(ast::Subquery::Kind::kExists, ParseParenthesizedQuery(in), position);
}

// Flink's WHEN a, b arrives as a row.
ast::Expr ParseCandidates(TokenStream& in) {
  std::vector<ast::Expr> values;
  do {
    values.push_back(ParseExpr(in));
  } while (in.Accept(","));
  const size_t position = values.front().position;
  return values.size() == 1 ? std::move(values.front())
                            : MakeNode(ast::Row(), position, std::move(values));
}

ast::Expr ParseCase(TokenStream& in) {
  const size_t position = in.Take().position;
  ast::Case shape{.has_operand = !in.At("when")};
  std::vector<ast::Expr> args;
  if (shape.has_operand) args.push_back(ParseExpr(in));
  do {
    in.Expect("when");
    args.push_back(shape.has_operand && in.is_flink() ? ParseCandidates(in) : ParseExpr(in));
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
  ast::TypeName type = ParseLiteralTypeName(in);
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
    if (qualifier.size() == kMaxExpressionDepth)
      throw TooComplex(kMaxExpressionDepth, "levels in an expression").At(position);
    if (qualifier.size() == 3 && !in.is_flink()) {  // There the path may go on into a row.
      throw SqlError(SqlState::kSyntaxError, "improper qualified name (too many dotted names)")
          .At(position);
    }
    qualifier.push_back(name);
    if (in.is_flink()) flink::DropDefaults(qualifier);
    if (in.Accept("*")) return MakeNode(ast::Star{std::move(qualifier)}, position);
    name = ParseLabel(in).text;
  }
  return ParseIndirection(
      in, MakeNode(ast::ColumnName{std::move(qualifier), std::move(name)}, position));
}

// Spark's window(...), and the record that a group has of it. The word is otherwise reserved.
ast::Expr ParseGroupWindow(TokenStream& in) {
  const ast::Name name = ParseLabel(in);
  if (!in.At("("))
    return ParseIndirection(in, MakeNode(ast::ColumnName{{}, name.text}, name.position));
  return MakeNode(ast::FunctionCall{{.name = name.text, .position = name.position}}, name.position,
                  ParseParenthesizedList(in, ParseExpr));
}

ast::Expr ParseStartingWithName(TokenStream& in) {
  if (in.AtAny({"window", "session_window . start", "session_window . end"}))
    return ParseGroupWindow(in);
  if (in.At("null")) return TakeLiteral(in, LiteralKind::kNull);
  if (in.AtAny({"true", "false"})) return TakeLiteral(in, LiteralKind::kBoolean);
  if (in.At("default")) return MakeNode(ast::Default{}, in.Take().position);
  if (in.At("case")) return ParseCase(in);
  if (in.At("exists (")) return ParseExists(in);
  if (in.At("array")) return ParseArray(in);
  if (in.At("row (")) return ParseOverlaps(in, ParseRow(in));
  if (AtKeywordTypedLiteral(in) || AtNamedTypedLiteral(in)) return ParseTypedLiteral(in);
  if (AtCall(in)) return ParseCall(in);
  return ParseColumnOrStar(in);
}

ast::Expr ParseCommonPrimary(TokenStream& in) {
  switch (in.Peek().kind) {
    case TokenKind::kInteger:
      return TakeLiteral(in, LiteralKind::kInteger);
    case TokenKind::kDecimal:
      return TakeLiteral(in, LiteralKind::kDecimal);
    case TokenKind::kString:
      return TakeLiteral(in, LiteralKind::kString);
    case TokenKind::kParameter:
      return ParseIndirection(in, ParseParameter(in));
    case TokenKind::kWord:
    case TokenKind::kQuotedName:
      return ParseStartingWithName(in);
    case TokenKind::kPunctuation:
      return ParseParenthesized(in);
    case TokenKind::kHexString:
    case TokenKind::kOperator:
    case TokenKind::kEnd:
      break;
  }
  throw in.SyntaxError();
}

}  // namespace

ast::Expr ParsePrimary(TokenStream& in) {
  if (!in.is_flink()) return ParseCommonPrimary(in);
  std::optional<ast::Expr> own = flink::ParseOwnPrimary(in);
  return ParseIndirection(in, own ? std::move(*own) : ParseCommonPrimary(in));
}

}  // namespace freshet
