#include "sql/parser/parse_expr.h"

#include <string>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_json.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_call.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_primary.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_type.h"

namespace freshet {
namespace {

Precedence PrecedenceOfSymbol(std::string_view symbol) {
  if (symbol == "+" || symbol == "-") return Precedence::kAddition;
  if (symbol == "*" || symbol == "/" || symbol == "%") return Precedence::kMultiplication;
  if (symbol == "^") return Precedence::kExponent;
  const bool compares = symbol == "=" || symbol == "<>" || symbol == "<" || symbol == "<=" ||
                        symbol == ">" || symbol == ">=";
  return compares ? Precedence::kComparison : Precedence::kOtherOperator;
}

// Of the infix or postfix operator that comes next; kNone if the expression ends here.
Precedence NextPrecedence(const TokenStream& in) {
  if (in.is_flink() && in.At("||")) return Precedence::kMultiplication;
  if (in.At(TokenKind::kOperator)) return PrecedenceOfSymbol(in.Peek().text);
  if (in.At("::")) return Precedence::kCast;
  if (!in.At(TokenKind::kWord)) return Precedence::kNone;
  if (in.At("or")) return Precedence::kOr;
  if (in.At("and")) return Precedence::kAnd;
  if (in.AtAny({"is", "isnull", "notnull"})) return Precedence::kIs;
  if (in.AtAny({"between", "in", "like", "ilike", "similar to"}, in.At("not") ? 1 : 0)) {
    return Precedence::kMembership;
  }
  if (in.At("operator (")) return Precedence::kOtherOperator;
  if (in.At("at time zone")) return Precedence::kTimeZone;
  if (in.At("collate")) return Precedence::kCollate;
  return Precedence::kNone;
}

// The right side of an operator that does not associate: a = b = c is an error, but to Flink.
ast::Expr ParseLoneOperand(TokenStream& in, Precedence precedence) {
  ast::Expr operand = ParseExprAbove(in, precedence);
  if (NextPrecedence(in) == precedence && !in.is_flink()) throw in.SyntaxError();
  return operand;
}

// A symbol, or OPERATOR(pg_catalog.symbol).
std::string ParseSymbol(TokenStream& in) {
  if (!in.Accept("operator (")) return in.Take().text;
  if (in.At(".", 1)) {
    const ast::Name schema = ParseName(in);
    if (schema.text != "pg_catalog")
      throw NotSupported("an operator outside pg_catalog", schema.position);
    in.Expect(".");
  }
  std::string symbol = in.Expect(TokenKind::kOperator).text;
  in.Expect(")");
  return symbol;
}

bool AtQuantifier(const TokenStream& in) { return in.AtAny({"any (", "some (", "all ("}); }

ast::Expr ParseComparedQuery(TokenStream& in, ast::Expr value, std::string symbol, bool all,
                             size_t position) {
  const auto kind = all ? ast::Subquery::Kind::kAll : ast::Subquery::Kind::kAny;
  ast::Expr expr = MakeSubqueryNode(kind, ParseParenthesizedQuery(in), position, std::move(symbol));
  AddArgument(expr, std::move(value));
  return expr;
}

ast::Expr ParseQuantified(TokenStream& in, ast::Expr value, std::string symbol, size_t position) {
  const bool all = in.Take().text == "all";
  if (AtParenthesizedQuery(in)) {
    return ParseComparedQuery(in, std::move(value), std::move(symbol), all, position);
  }
  in.Expect("(");
  ast::Expr array = ParseExpr(in);
  in.Expect(")");
  return MakeNode(ast::Quantified{std::move(symbol), all}, position,
                  Arguments(std::move(value), std::move(array)));
}

// The sign joins a number, so that -2147483648 is an integer.
ast::Expr Negate(ast::Expr operand, size_t position) {
  auto* literal = std::get_if<ast::Literal>(&operand.node);
  const bool is_number = literal != nullptr && (literal->kind == ast::Literal::Kind::kInteger ||
                                                literal->kind == ast::Literal::Kind::kDecimal);
  if (!is_number) return MakeNode(ast::Operator{"-"}, position, Arguments(std::move(operand)));
  literal->text = literal->text.starts_with('-') ? literal->text.substr(1) : "-" + literal->text;
  operand.position = position;
  return operand;
}

ast::Expr ParsePrefixed(TokenStream& in) {
  const size_t position = in.position();
  if (in.Accept("not")) {
    return MakeNode(ast::Logical::kNot, position, Arguments(ParseExprAbove(in, Precedence::kNot)));
  }
  if (!in.At(TokenKind::kOperator) && !in.At("operator (")) return ParsePrimary(in);
  if (in.Accept("-")) return Negate(ParseExprAbove(in, Precedence::kSign), position);

  const Precedence precedence = in.At("+") ? Precedence::kSign : NextPrecedence(in);
  if (precedence != Precedence::kSign && precedence != Precedence::kOtherOperator) {
    throw in.SyntaxError();
  }
  ast::Operator op{ParseSymbol(in)};
  return MakeNode(std::move(op), position, Arguments(ParseExprAbove(in, precedence)));
}

ast::Expr ParseLogical(TokenStream& in, ast::Expr left, Precedence precedence) {
  const ast::Logical kind = precedence == Precedence::kAnd ? ast::Logical::kAnd : ast::Logical::kOr;
  const size_t position = in.Take().position;
  const auto* left_kind = std::get_if<ast::Logical>(&left.node);
  const bool continues_chain = left_kind != nullptr && *left_kind == kind;
  ast::Expr chain =
      continues_chain ? std::move(left) : MakeNode(kind, position, Arguments(std::move(left)));
  AddArgument(chain, ParseExprAbove(in, precedence));
  return chain;
}

ast::IsTest ParseTestKeywords(TokenStream& in) {
  using enum ast::IsTest::Kind;
  if (in.Accept("isnull")) return {kNull, false};
  if (in.Accept("notnull")) return {kNull, true};
  in.Expect("is");
  const bool negated = in.Accept("not");
  if (in.Accept("null")) return {kNull, negated};
  if (in.Accept("true")) return {kTrue, negated};
  if (in.Accept("false")) return {kFalse, negated};
  if (in.Accept("unknown")) return {kUnknown, negated};
  in.Refuse("document", "IS DOCUMENT");
  in.Expect("distinct from");
  return {kDistinctFrom, negated};
}

bool AtNormalizedTest(const TokenStream& in) {
  return in.At("is") &&
         in.AtAny({"normalized", "nfc", "nfd", "nfkc", "nfkd"}, in.At("is not") ? 2 : 1);
}

ast::Expr ParseNormalizedTest(TokenStream& in, ast::Expr value) {
  const size_t position = in.Take().position;
  const bool negated = in.Accept("not");
  std::vector<ast::Expr> args = Arguments(std::move(value));
  if (!in.At("normalized")) args.push_back(ParseNormalForm(in));
  in.Expect("normalized");
  ast::Expr test = MakeCallNode("is_normalized", position, std::move(args));
  if (!negated) return test;
  return MakeNode(ast::Logical::kNot, position, Arguments(std::move(test)));
}

ast::Expr ParseIsTest(TokenStream& in, ast::Expr value) {
  if (in.is_flink() && flink::AtJsonTest(in)) return flink::ParseJsonTest(in, std::move(value));
  if (AtNormalizedTest(in)) return ParseNormalizedTest(in, std::move(value));
  const size_t position = in.position();
  const ast::IsTest test = ParseTestKeywords(in);
  ast::Expr expr = MakeNode(test, position, Arguments(std::move(value)));
  if (test.kind == ast::IsTest::Kind::kDistinctFrom) {
    AddArgument(expr, ParseLoneOperand(in, Precedence::kIs));
  }
  return expr;
}

ast::Expr ParseBetween(TokenStream& in, ast::Expr value, bool negated, size_t position) {
  const bool symmetric = in.Accept("symmetric");
  if (!symmetric) in.Accept("asymmetric");
  ast::Expr expr =
      MakeNode(ast::Between{negated, symmetric}, position, Arguments(std::move(value)));
  AddArgument(expr, ParseExprAbove(in, Precedence::kIs));
  in.Expect("and");
  AddArgument(expr, ParseLoneOperand(in, Precedence::kMembership));
  return expr;
}

ast::Expr ParseInList(TokenStream& in, ast::Expr value, bool negated, size_t position) {
  if (AtParenthesizedQuery(in)) {
    ast::Expr any = ParseComparedQuery(in, std::move(value), "=", /*all=*/false, position);
    if (!negated) return any;
    return MakeNode(ast::Logical::kNot, position, Arguments(std::move(any)));
  }
  ast::Expr expr = MakeNode(ast::InList{negated}, position, Arguments(std::move(value)));
  for (ast::Expr& candidate : ParseParenthesizedList(in, ParseExpr)) {
    AddArgument(expr, std::move(candidate));
  }
  return expr;
}

ast::Expr ParseLike(TokenStream& in, ast::Expr value, bool negated, size_t position) {
  std::string symbol = negated ? "!~~" : "~~";
  if (in.Take().text == "ilike") symbol += '*';
  if (AtQuantifier(in)) return ParseQuantified(in, std::move(value), std::move(symbol), position);
  ast::Expr pattern = ParseLoneOperand(in, Precedence::kMembership);
  if (in.At("escape") || in.is_flink()) {  // Flink has no default escape.
    ast::Expr escape = in.Accept("escape")
                           ? ParseLoneOperand(in, Precedence::kMembership)
                           : MakeLiteralNode(ast::Literal::Kind::kString, "", position);
    pattern =
        MakeCallNode("like_escape", position, Arguments(std::move(pattern), std::move(escape)));
  }
  return MakeNode(ast::Operator{std::move(symbol)}, position,
                  Arguments(std::move(value), std::move(pattern)));
}

ast::Expr ParseSimilarTo(TokenStream& in, ast::Expr value, bool negated, size_t position) {
  std::vector<ast::Expr> pattern = Arguments(ParseLoneOperand(in, Precedence::kMembership));
  if (in.Accept("escape")) pattern.push_back(ParseLoneOperand(in, Precedence::kMembership));
  ast::Expr regex = MakeCallNode("similar_to_escape", position, std::move(pattern));
  return MakeNode(ast::Operator{negated ? "!~" : "~"}, position,
                  Arguments(std::move(value), std::move(regex)));
}

ast::Expr ParseMembership(TokenStream& in, ast::Expr value) {
  const size_t position = in.position();
  const bool negated = in.Accept("not");
  if (in.Accept("similar to")) return ParseSimilarTo(in, std::move(value), negated, position);
  if (in.Accept("between")) return ParseBetween(in, std::move(value), negated, position);
  if (in.Accept("in")) return ParseInList(in, std::move(value), negated, position);
  return ParseLike(in, std::move(value), negated, position);
}

ast::Expr ParsePostfixCast(TokenStream& in, ast::Expr value) {
  const size_t position = in.Take().position;
  return MakeCastNode(std::move(value), ParseTypeName(in), position);
}

ast::Expr ParseTimeZone(TokenStream& in, ast::Expr value) {
  const size_t position = in.position();
  in.Expect("at time zone");
  ast::Expr zone = ParseExprAbove(in, Precedence::kTimeZone);
  return MakeCallNode("timezone", position, Arguments(std::move(zone), std::move(value)));
}

ast::Expr ParseBinary(TokenStream& in, ast::Expr left, Precedence precedence) {
  const size_t position = in.position();
  std::string symbol = ParseSymbol(in);
  if (AtQuantifier(in)) return ParseQuantified(in, std::move(left), std::move(symbol), position);
  ast::Expr right = precedence == Precedence::kComparison ? ParseLoneOperand(in, precedence)
                                                          : ParseExprAbove(in, precedence);
  return MakeNode(ast::Operator{std::move(symbol)}, position,
                  Arguments(std::move(left), std::move(right)));
}

ast::Expr ParseOperator(TokenStream& in, ast::Expr left, Precedence precedence) {
  switch (precedence) {
    case Precedence::kOr:
    case Precedence::kAnd:
      return ParseLogical(in, std::move(left), precedence);
    case Precedence::kIs:
      return ParseIsTest(in, std::move(left));
    case Precedence::kMembership:
      return ParseMembership(in, std::move(left));
    case Precedence::kTimeZone:
      return ParseTimeZone(in, std::move(left));
    case Precedence::kCollate:
      return ParseCollate(in, std::move(left));
    case Precedence::kCast:
      return ParsePostfixCast(in, std::move(left));
    default:
      return ParseBinary(in, std::move(left), precedence);
  }
}

}  // namespace

ast::Expr ParseExpr(TokenStream& in) { return ParseExprAbove(in, Precedence::kNone); }

ast::Expr ParseExprAbove(TokenStream& in, Precedence floor) {
  const TokenStream::Nesting nesting = in.NestExpression();
  ast::Expr expr = ParsePrefixed(in);
  for (Precedence next = NextPrecedence(in); next > floor; next = NextPrecedence(in)) {
    expr = ParseOperator(in, std::move(expr), next);
  }
  return expr;
}

ast::Expr ParseCollate(TokenStream& in, ast::Expr value) {
  const size_t position = in.Take().position;
  ast::QualifiedName name = ParseQualifiedName(in);
  if (!name.schema.empty() && name.schema != "pg_catalog")
    throw NotSupported("a collation outside pg_catalog", name.position);
  return MakeNode(ast::Collate{std::move(name.name)}, position, Arguments(std::move(value)));
}

}  // namespace freshet
