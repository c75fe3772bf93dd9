#include "sql/parser/flink_expr.h"

#include <algorithm>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_interval.h"
#include "sql/parser/flink_json.h"
#include "sql/parser/flink_type.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/spelling.h"

namespace freshet::flink {
namespace {

ast::Expr CastOfText(const Token& text, ast::TypeName type) {
  const size_t position = type.name.position;
  return MakeCastNode(MakeLiteralNode(ast::Literal::Kind::kString, text.text, text.position),
                      std::move(type), position);
}

bool AtDoubleLiteral(const TokenStream& in) {
  return in.At(TokenKind::kDecimal) && in.Peek().text.find_first_of("eE") != std::string::npos;
}

ast::Expr ParseBytesLiteral(TokenStream& in) {
  const Token& token = in.Take();
  std::string digits = FoldToLower(token.text);
  if (digits.size() % 2 != 0 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw SqlError(SqlState::kSyntaxError, "a binary literal takes pairs of hexadecimal digits")
        .At(token.position);
  }
  ast::Expr text = MakeLiteralNode(ast::Literal::Kind::kString, std::move(digits), token.position);
  return MakeCallNode("bytes_literal", token.position, Arguments(std::move(text)));
}

bool AtTimeLiteral(const TokenStream& in) {
  if (in.At("timestamp with local time zone")) return true;
  return in.AtAny({"date", "time", "timestamp", "timestamp_ltz"}) && in.At(TokenKind::kString, 1);
}

ast::Expr ParseTimeLiteral(TokenStream& in) {
  ast::TypeName type = ParseType(in);
  const Token& text = in.Expect(TokenKind::kString);
  if (type.name.name != "date") {
    constexpr size_t kMaxPrecision = 9;
    const size_t point = text.text.find('.');
    const size_t digits = point == std::string::npos ? 0 : text.text.size() - point - 1;
    type.modifiers = {static_cast<int32_t>(std::min(digits, kMaxPrecision))};
  }
  return CastOfText(text, std::move(type));
}

ast::Expr ParseMapConstructor(TokenStream& in) {
  const size_t position = in.position();
  in.Expect("map [");
  std::vector<ast::Expr> args = ParseList(in, ParseExpr);
  in.Expect("]");
  return MakeCallNode("map", position, std::move(args));
}

// The functions for keyword calls read what stands between the parentheses.

std::vector<ast::Expr> ParseTryCastArguments(TokenStream& in) {
  const size_t position = in.position();
  ast::Expr value = ParseExpr(in);
  in.Expect("as");
  return Arguments(MakeCastNode(std::move(value), ParseType(in), position));
}

std::vector<ast::Expr> ParseUnitAndTwo(TokenStream& in) {
  std::vector<ast::Expr> args = Arguments(ParseTimeUnit(in));
  for (int count = 0; count < 2; ++count) {
    in.Expect(",");
    args.push_back(ParseExpr(in));
  }
  return args;
}

std::vector<ast::Expr> ParseUnitFrom(TokenStream& in) {
  std::vector<ast::Expr> args = Arguments(ParseTimeUnit(in));
  in.Expect("from");
  args.push_back(ParseExpr(in));
  return args;
}

std::vector<ast::Expr> ParseValueToUnit(TokenStream& in) {
  std::vector<ast::Expr> args = Arguments(ParseExpr(in));
  if (in.Accept("to")) args.push_back(ParseTimeUnit(in));
  return args;
}

struct KeywordCall {
  std::string_view opening;
  std::string_view name;
  std::vector<ast::Expr> (*parse)(TokenStream& in);
};

constexpr KeywordCall kKeywordCalls[] = {
    {"try_cast (", "try_cast", ParseTryCastArguments},
    {"timestampadd (", "timestampadd", ParseUnitAndTwo},
    {"timestampdiff (", "timestampdiff", ParseUnitAndTwo},
    {"extract (", "extract", ParseUnitFrom},
    {"floor (", "floor", ParseValueToUnit},
    {"ceil (", "ceil", ParseValueToUnit},
    {"ceiling (", "ceil", ParseValueToUnit},
};

ast::Expr ParsePositionFrom(TokenStream& in) {
  const size_t position = in.position();
  in.Expect("position (");
  std::vector<ast::Expr> args = Arguments(ParseExprAbove(in, Precedence::kMembership));
  in.Expect("in");
  args.push_back(ParseExprAbove(in, Precedence::kMembership));
  const bool has_start = in.Accept("from");
  if (has_start) {
    args.push_back(ParseExpr(in));
  } else {
    std::swap(args[0], args[1]);
  }
  in.Expect(")");
  return MakeCallNode(has_start ? "locate" : "position", position, std::move(args));
}

ast::Expr ParseGroupingId(TokenStream& in) {
  const size_t position = in.Take().position;
  ast::Expr mask = MakeNode(ast::Grouping{}, position, ParseParenthesizedList(in, ParseExpr));
  return MakeCastNode(std::move(mask), MakeTypeName("bigint", position), position);
}

ast::Expr CopyOfExpr(const ast::Expr& expr) {
  const auto copy_node = []<typename Node>(const Node& node) -> ast::Expr::Node {
    if constexpr (std::is_same_v<Node, ast::Cast>) {
      return ast::Cast{std::make_unique<ast::TypeName>(*node.type)};
    } else {
      return node;
    }
  };
  ast::Expr copy{std::visit(copy_node, expr.node), {}, expr.position, expr.height};
  for (const ast::Expr& arg : expr.args) copy.args.push_back(CopyOfExpr(arg));
  return copy;
}

// These are functions with or without their parentheses.
ast::Expr ParseClockKeyword(TokenStream& in) {
  const Token& keyword = in.Take();
  in.Accept("( )");
  return MakeCallNode(keyword.text, keyword.position, {});
}

bool AtClockKeyword(const TokenStream& in) {
  return in.AtAny({"current_date", "current_time", "current_timestamp", "localtime",
                   "localtimestamp"}) &&
         (!in.At("(", 1) || in.At("( )", 1));
}

}  // namespace

std::optional<ast::Expr> ParseOwnPrimary(TokenStream& in) {
  const size_t position = in.position();
  if (AtDoubleLiteral(in)) return CastOfText(in.Take(), MakeTypeName("double", position));
  if (in.At(TokenKind::kHexString)) return ParseBytesLiteral(in);
  if (!in.At(TokenKind::kWord)) return std::nullopt;
  if (AtInterval(in)) return ParseIntervalValue(in);
  if (AtTimeLiteral(in)) return ParseTimeLiteral(in);
  if (AtClockKeyword(in)) return ParseClockKeyword(in);
  if (in.At("map [")) return ParseMapConstructor(in);
  if (in.At("position (")) return ParsePositionFrom(in);
  if (in.AtAny({"grouping (", "grouping_id ("})) return ParseGroupingId(in);
  in.Refuse("multiset [", "the MULTISET constructor");
  for (const KeywordCall& call : kKeywordCalls) {
    if (!in.Accept(call.opening)) continue;
    std::vector<ast::Expr> args = call.parse(in);
    in.Expect(")");
    return MakeCallNode(std::string(call.name), position, std::move(args));
  }
  return ParseJsonCall(in);
}

std::optional<ast::Expr> ParseNullTreatment(TokenStream& in, std::span<const ast::Expr> args) {
  const size_t position = in.position();
  if (args.empty() || in.Accept("respect nulls") || !in.Accept("ignore nulls")) return std::nullopt;
  return MakeNode(ast::IsTest{ast::IsTest::Kind::kNull, /*negated=*/true}, position,
                  Arguments(CopyOfExpr(args[0])));
}

}  // namespace freshet::flink
