#include "sql/parser/ksql_expr.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/ksql_names.h"
#include "sql/parser/nodes.h"

namespace freshet::ksql {
namespace {

using LiteralKind = ast::Literal::Kind;

int32_t ParseTypeModifier(TokenStream& in) {
  int32_t modifier = 0;
  if (!in.At(TokenKind::kInteger) || !absl::SimpleAtoi(in.Peek().text, &modifier))
    throw in.SyntaxError();
  in.Take();
  return modifier;
}

void ParseStructFields(TokenStream& in, ast::TypeName& type) {
  if (in.AcceptAny({"<>", "< >"})) return;
  in.Expect("<");
  do {
    type.field_names.push_back(ParseKsqlName(in));
    type.members.push_back(ParseType(in));
  } while (in.Accept(","));
  in.ExpectClosingAngle();
}

ast::Expr MakeOperatorNode(std::string_view symbol, size_t position, std::vector<ast::Expr> args) {
  return MakeNode(ast::Operator{std::string(symbol)}, position, std::move(args));
}

bool AtNumber(const TokenStream& in, size_t ahead = 0) {
  return in.At(TokenKind::kInteger, ahead) || in.At(TokenKind::kDecimal, ahead);
}

ast::Expr ParseNumber(TokenStream& in) {
  const size_t position = in.position();
  const std::string sign = in.Accept("-") ? "-" : "";
  const LiteralKind kind =
      in.At(TokenKind::kInteger) ? LiteralKind::kInteger : LiteralKind::kDecimal;
  return MakeLiteralNode(kind, sign + in.Take().text, position);
}

// Up to and including `closer`. There may be none.
template <typename ParseItem>
void ParseItems(TokenStream& in, std::string_view closer, ParseItem parse_item) {
  if (in.Accept(closer)) return;
  do {
    parse_item();
  } while (in.Accept(","));
  in.Expect(closer);
}

ast::Expr ParseSearchedCase(TokenStream& in, size_t position) {
  if (!in.At("when"))
    throw NotSupported("CASE with an operand", position).WithHint("Write CASE WHEN x = ... THEN.");
  std::vector<ast::Expr> args;
  while (in.Accept("when")) {
    args.push_back(ParseAnyExpr(in));
    in.Expect("then");
    args.push_back(ParseAnyExpr(in));
  }
  const bool has_else = in.Accept("else");
  if (has_else) args.push_back(ParseAnyExpr(in));
  in.Expect("end");
  return MakeNode(ast::Case{.has_else = has_else}, position, std::move(args));
}

ast::Expr ParseCastOperands(TokenStream& in, size_t position) {
  ast::Expr value = ParseAnyExpr(in);
  in.Expect("as");
  ast::TypeName type = ParseType(in);
  in.Expect(")");
  return MakeCastNode(std::move(value), std::move(type), position);
}

ast::Expr ParseArrayItems(TokenStream& in, size_t position) {
  ast::Expr array = MakeNode(ast::Array{}, position);
  ParseItems(in, "]", [&] { AddArgument(array, ParseAnyExpr(in)); });
  return array;
}

ast::Expr ParseMapItems(TokenStream& in, size_t position) {
  ast::Expr map = MakeOperatorNode(kMapSymbol, position, {});
  ParseItems(in, ")", [&] {
    AddArgument(map, ParseAnyExpr(in));
    in.Expect(":=");
    AddArgument(map, ParseAnyExpr(in));
  });
  return map;
}

ast::Expr ParseStructItems(TokenStream& in, size_t position) {
  ast::Expr row = MakeNode(ast::Row{.has_keyword = true}, position);
  ParseItems(in, ")", [&] {
    ast::Name name = ParseKsqlName(in);
    in.Expect(":=");
    AddArgument(row, MakeNode(ast::NamedArgument{std::move(name.text)}, name.position,
                              Arguments(ParseAnyExpr(in))));
  });
  return row;
}

bool AtLambda(const TokenStream& in) { return in.At("=>", in.At("(") ? in.Peek().closer + 1 : 1); }

ast::Expr ParseLambda(TokenStream& in) {
  std::vector<ast::Name> parameters =
      in.At("(") ? ParseParenthesizedList(in, ParseKsqlName) : std::vector{ParseKsqlName(in)};
  ast::Expr lambda = MakeOperatorNode(kLambdaSymbol, in.position(), {});
  in.Expect("=>");
  for (ast::Name& name : parameters)
    AddArgument(lambda, MakeNode(ast::NamedArgument{std::move(name.text)}, name.position));
  AddArgument(lambda, ParseAnyExpr(in));
  return lambda;
}

bool StartsWithTimeUnit(std::string_view function) {
  constexpr std::string_view kNames[] = {"DATEADD", "DATESUB",      "TIMEADD",
                                         "TIMESUB", "TIMESTAMPADD", "TIMESTAMPSUB"};
  return std::ranges::count(kNames, function) > 0;
}

ast::Expr ParseCallArguments(TokenStream& in, ast::Name name) {
  const bool has_unit = StartsWithTimeUnit(name.text) && in.At(TokenKind::kWord) && in.At(",", 1);
  const bool has_star = in.Accept("* )");
  ast::FunctionCall function{.name = {"", std::move(name.text), name.position}, .star = has_star};
  ast::Expr call = MakeNode(std::move(function), name.position);
  if (has_star) return call;
  if (in.At("distinct")) {
    throw NotSupported("DISTINCT in a call", in.position())
        .WithHint("There are COUNT_DISTINCT, COLLECT_SET and TOPKDISTINCT.");
  }
  ParseItems(in, ")", [&] {
    if (has_unit && call.args.empty()) {
      const Token& unit = in.Take();
      AddArgument(call,
                  MakeNode(ast::NamedArgument{absl::AsciiStrToUpper(unit.text)}, unit.position));
    } else {
      AddArgument(call, AtLambda(in) ? ParseLambda(in) : ParseAnyExpr(in));
    }
  });
  return call;
}

ast::Expr ParseNamed(TokenStream& in) {
  ast::Name name = ParseKsqlName(in);
  if (in.Accept("(")) return ParseCallArguments(in, std::move(name));
  if (!in.Accept(".")) return MakeNode(ast::ColumnName{{}, std::move(name.text)}, name.position);
  if (in.Accept("*")) return MakeNode(ast::Star{{std::move(name.text)}}, name.position);
  return MakeNode(ast::ColumnName{{std::move(name.text)}, ParseKsqlName(in).text}, name.position);
}

ast::Expr ParseAtom(TokenStream& in) {
  const size_t position = in.position();
  if (AtNumber(in) || (in.At("-") && AtNumber(in, 1))) return ParseNumber(in);
  if (in.At(TokenKind::kString))
    return MakeLiteralNode(LiteralKind::kString, in.Take().text, position);
  if (in.AtAny({"true", "false"}))
    return MakeLiteralNode(LiteralKind::kBoolean, in.Take().text, position);
  if (in.Accept("null")) return MakeLiteralNode(LiteralKind::kNull, "", position);
  if (in.Accept("*")) return MakeNode(ast::Star{}, position);
  if (in.Accept("case")) return ParseSearchedCase(in, position);
  if (in.Accept("cast (")) return ParseCastOperands(in, position);
  if (in.Accept("array [")) return ParseArrayItems(in, position);
  if (in.Accept("map (")) return ParseMapItems(in, position);
  if (in.Accept("struct (")) return ParseStructItems(in, position);
  if (!in.Accept("(")) return ParseNamed(in);
  in.Refuse("select", "a subquery in ksqlDB's dialect");
  ast::Expr inner = ParseAnyExpr(in);
  in.Expect(")");
  return inner;
}

ast::Expr ParseAccesses(TokenStream& in) {
  for (ast::Expr expr = ParseAtom(in);;) {
    const size_t position = in.position();
    if (in.Accept("-> *")) return MakeNode(ast::AllFields{}, position, Arguments(std::move(expr)));
    if (in.Accept("->")) {
      expr = MakeNode(ast::Field{ParseKsqlName(in).text}, position, Arguments(std::move(expr)));
    } else if (in.Accept("[")) {
      expr = MakeNode(ast::Subscript{}, position, Arguments(std::move(expr), ParseValueExpr(in)));
      in.Expect("]");
    } else {
      return expr;
    }
  }
}

ast::Expr ParseSigned(TokenStream& in) {
  if (!in.At("+") && (!in.At("-") || AtNumber(in, 1))) return ParseAccesses(in);
  const TokenStream::Nesting nesting = in.NestExpression();
  const Token& sign = in.Take();
  return MakeOperatorNode(sign.text, sign.position, Arguments(ParseSigned(in)));
}

// Of the infix operator that comes next, or 0.
int StrengthAhead(const TokenStream& in) {
  if (in.AtAny({"*", "/", "%"})) return 3;
  if (in.AtAny({"+", "-"})) return 2;
  return in.At("||") ? 1 : 0;
}

ast::Expr ParseStrongerThan(TokenStream& in, int floor) {
  const TokenStream::Nesting nesting = in.NestExpression();
  ast::Expr left = ParseSigned(in);
  for (int strength = StrengthAhead(in); strength > floor; strength = StrengthAhead(in)) {
    const Token& symbol = in.Take();
    std::vector<ast::Expr> args = Arguments(std::move(left), ParseStrongerThan(in, strength));
    left = symbol.text == "||"
               ? MakeNode(ast::FunctionCall{.name = {"", "CONCAT", symbol.position}},
                          symbol.position, std::move(args))
               : MakeOperatorNode(symbol.text, symbol.position, std::move(args));
  }
  return left;
}

ast::Expr ParseIsTail(TokenStream& in, ast::Expr value, size_t position) {
  const bool negated = in.Accept("not");
  if (in.Accept("null"))
    return MakeNode(ast::IsTest{ast::IsTest::Kind::kNull, negated}, position,
                    Arguments(std::move(value)));
  in.Expect("distinct from");
  return MakeNode(ast::IsTest{ast::IsTest::Kind::kDistinctFrom, negated}, position,
                  Arguments(std::move(value), ParseValueExpr(in)));
}

ast::Expr ParseLikeTail(TokenStream& in, ast::Expr value, size_t position) {
  ast::Expr like =
      MakeOperatorNode(kLikeSymbol, position, Arguments(std::move(value), ParseValueExpr(in)));
  if (!in.At("escape") || !in.At(TokenKind::kString, 1)) return like;
  in.Take();
  AddArgument(like, ParseAtom(in));
  return like;
}

ast::Expr ParsePredicate(TokenStream& in) {
  ast::Expr value = ParseStrongerThan(in, 0);
  const size_t position = in.position();
  if (in.AtAny({"=", "<>", "<", "<=", ">", ">="})) {
    const std::string& symbol = in.Take().text;
    return MakeOperatorNode(symbol, position, Arguments(std::move(value), ParseValueExpr(in)));
  }
  if (in.Accept("is")) return ParseIsTail(in, std::move(value), position);
  const bool negated = in.AtAny({"not between", "not in", "not like"}) && in.Accept("not");
  if (in.Accept("between")) {
    ast::Expr low = ParseValueExpr(in);
    in.Expect("and");
    return MakeNode(ast::Between{negated}, position,
                    Arguments(std::move(value), std::move(low), ParseValueExpr(in)));
  }
  if (in.Accept("in")) {
    std::vector<ast::Expr> args = ParseParenthesizedList(in, ParseAnyExpr);
    args.insert(args.begin(), std::move(value));
    return MakeNode(ast::InList{negated}, position, std::move(args));
  }
  if (!in.Accept("like")) return value;
  ast::Expr like = ParseLikeTail(in, std::move(value), position);
  if (!negated) return like;
  return MakeNode(ast::Logical::kNot, position, Arguments(std::move(like)));
}

ast::Expr ParseNegation(TokenStream& in) {
  if (!in.At("not")) return ParsePredicate(in);
  const TokenStream::Nesting nesting = in.NestExpression();
  const size_t position = in.Take().position;
  return MakeNode(ast::Logical::kNot, position, Arguments(ParseNegation(in)));
}

ast::Expr ParseConnective(TokenStream& in, ast::Logical kind) {
  const bool is_or = kind == ast::Logical::kOr;
  const std::string_view word = is_or ? "or" : "and";
  const auto parse_term = [&] {
    return is_or ? ParseConnective(in, ast::Logical::kAnd) : ParseNegation(in);
  };
  ast::Expr first = parse_term();
  if (!in.At(word)) return first;
  ast::Expr chain = MakeNode(kind, in.position(), Arguments(std::move(first)));
  while (in.Accept(word)) AddArgument(chain, parse_term());
  return chain;
}

}  // namespace

ast::Expr ParseAnyExpr(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestExpression();
  return ParseConnective(in, ast::Logical::kOr);
}

ast::Expr ParseValueExpr(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestExpression();
  return ParseStrongerThan(in, 0);
}

ast::TypeName ParseType(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestExpression();
  const ast::Name name = ParseKsqlName(in);
  ast::TypeName type{.name = {"", name.text, name.position}};
  if (name.text == "STRUCT") {
    type.kind = ast::TypeName::Kind::kStruct;
    ParseStructFields(in, type);
  } else if (name.text == "ARRAY" || name.text == "MAP") {
    in.Expect("<");
    type.members.push_back(ParseType(in));
    if (name.text == "MAP") {
      type.kind = ast::TypeName::Kind::kMap;
      in.Expect(",");
      type.members.push_back(ParseType(in));
    }
    in.ExpectClosingAngle();
  } else if (name.text == "DECIMAL" && in.Accept("(")) {
    type.modifiers.push_back(ParseTypeModifier(in));
    in.Expect(",");
    type.modifiers.push_back(ParseTypeModifier(in));
    in.Expect(")");
  } else if (name.text == "VARCHAR") {
    in.Accept("( string )");
  }
  return type;
}

}  // namespace freshet::ksql
