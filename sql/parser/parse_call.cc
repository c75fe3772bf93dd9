#include "sql/parser/parse_call.h"

#include <fmt/core.h>

#include <memory>
#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_expr.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_type.h"
#include "sql/parser/parse_window.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

// The functions for special forms read what stands between the parentheses.

ast::Expr ParseCast(TokenStream& in, size_t position) {
  ast::Expr value = ParseExpr(in);
  in.Expect("as");
  return MakeCastNode(std::move(value), ParseTypeName(in), position);
}

template <ast::Conditional kKind>
ast::Expr ParseConditional(TokenStream& in, size_t position) {
  return MakeNode(kKind, position, ParseList(in, ParseExpr));
}

ast::Expr ParseGrouping(TokenStream& in, size_t position) {
  return MakeNode(ast::Grouping{}, position, ParseList(in, ParseExpr));
}

ast::Expr ParseNullIf(TokenStream& in, size_t position) {
  std::vector<ast::Expr> args = Arguments(ParseExpr(in));
  in.Expect(",");
  args.push_back(ParseExpr(in));
  return MakeNode(ast::Conditional::kNullIf, position, std::move(args));
}

ast::Expr ParseExtract(TokenStream& in, size_t position) {
  if (!in.At(TokenKind::kString) && !AtName(in)) throw in.SyntaxError();
  const Token& field = in.Take();
  std::vector<ast::Expr> args =
      Arguments(MakeLiteralNode(ast::Literal::Kind::kString, field.text, field.position));
  in.Expect("from");
  args.push_back(ParseExpr(in));
  return MakeCallNode("extract", position, std::move(args));
}

ast::Expr ParsePosition(TokenStream& in, size_t position) {
  ast::Expr needle = ParseExprAbove(in, Precedence::kMembership);
  in.Expect("in");
  ast::Expr haystack = ParseExprAbove(in, Precedence::kMembership);
  return MakeCallNode("position", position, Arguments(std::move(haystack), std::move(needle)));
}

ast::Expr ParseSubstring(TokenStream& in, size_t position) {
  std::vector<ast::Expr> args = ParseList(in, ParseExpr);
  if (args.size() == 1 && in.Accept("similar")) {
    args.push_back(ParseExpr(in));
    in.Expect("escape");
    args.push_back(ParseExpr(in));
  } else if (args.size() == 1 && in.Accept("from")) {
    args.push_back(ParseExpr(in));
    if (in.Accept("for")) args.push_back(ParseExpr(in));
  } else if (args.size() == 1 && in.Accept("for")) {
    ast::Expr length = ParseExpr(in);
    if (in.Accept("from")) {
      args.push_back(ParseExpr(in));
      args.push_back(std::move(length));
    } else {
      args.push_back(MakeLiteralNode(ast::Literal::Kind::kInteger, "1", position));
      args.push_back(MakeCastNode(std::move(length), {{"pg_catalog", "int4", position}}, position));
    }
  }
  return MakeCallNode("substring", position, std::move(args));
}

ast::Expr ParseOverlay(TokenStream& in, size_t position) {
  std::vector<ast::Expr> args = ParseList(in, ParseExpr);
  if (args.size() == 1 && in.Accept("placing")) {
    args.push_back(ParseExpr(in));
    in.Expect("from");
    args.push_back(ParseExpr(in));
    if (in.Accept("for")) args.push_back(ParseExpr(in));
  }
  return MakeCallNode("overlay", position, std::move(args));
}

std::string ParseTrimSide(TokenStream& in) {
  if (in.Accept("leading")) return "ltrim";
  if (in.Accept("trailing")) return "rtrim";
  in.Accept("both");
  return "btrim";
}

ast::Expr ParseTrim(TokenStream& in, size_t position) {
  std::string name = ParseTrimSide(in);
  const bool starts_with_from = in.Accept("from");
  std::vector<ast::Expr> args = ParseList(in, ParseExpr);
  if (!starts_with_from && args.size() == 1 && in.Accept("from")) {
    args.insert(args.begin(), ParseExpr(in));
  }
  return MakeCallNode(std::move(name), position, std::move(args));
}

ast::Expr ParseNormalize(TokenStream& in, size_t position) {
  std::vector<ast::Expr> args = Arguments(ParseExpr(in));
  if (in.Accept(",")) args.push_back(ParseNormalForm(in));
  return MakeCallNode("normalize", position, std::move(args));
}

struct SpecialForm {
  std::string_view opening;
  ast::Expr (*parse)(TokenStream& in, size_t position);
};

constexpr SpecialForm kSpecialForms[] = {
    {"cast (", ParseCast},         {"coalesce (", ParseConditional<ast::Conditional::kCoalesce>},
    {"extract (", ParseExtract},   {"greatest (", ParseConditional<ast::Conditional::kGreatest>},
    {"grouping (", ParseGrouping}, {"least (", ParseConditional<ast::Conditional::kLeast>},
    {"nullif (", ParseNullIf},     {"overlay (", ParseOverlay},
    {"position (", ParsePosition}, {"substring (", ParseSubstring},
    {"trim (", ParseTrim},         {"normalize (", ParseNormalize},
};

const SpecialForm* FindSpecialForm(const TokenStream& in) {
  for (const SpecialForm& form : kSpecialForms) {
    if (in.At(form.opening)) return &form;
  }
  return nullptr;
}

bool AtUnsupportedForm(const TokenStream& in) {
  return in.AtAny({"collation for (", "treat (", "xmlconcat (", "xmlelement (", "xmlexists (",
                   "xmlforest (", "xmlparse (", "xmlpi (", "xmlroot (", "xmlserialize (",
                   "xmltable ("});
}

bool AtValueKeyword(const TokenStream& in) {
  if (in.is_flink() && in.At("user")) return false;
  return in.AtAny({"current_catalog", "current_date", "current_role", "current_schema",
                   "current_time", "current_timestamp", "current_user", "localtime",
                   "localtimestamp", "session_user", "user"});
}

// CURRENT_TIMESTAMP(3) is the keyword's value, cast to that precision.
ast::Expr ParseValueKeyword(TokenStream& in) {
  in.RefuseAny({"current_time"});
  const bool has_precision = in.AtAny({"current_timestamp (", "localtime (", "localtimestamp ("});
  if (!has_precision) {
    const Token& keyword = in.Take();
    if (keyword.text == "current_schema") in.Accept("( )");
    return MakeCallNode(keyword.text, keyword.position, {});
  }
  const Token& keyword = in.Take();
  const char* type_name = "timestamptz";
  if (keyword.text == "localtimestamp") type_name = "timestamp";
  if (keyword.text == "localtime") type_name = "time";
  ast::TypeName type{{"pg_catalog", type_name, keyword.position}, ParseTypeModifiers(in)};
  return MakeCastNode(MakeCallNode(keyword.text, keyword.position, {}), std::move(type),
                      keyword.position);
}

ast::Expr ParseArgument(TokenStream& in) {
  if (!in.AtAny({"=>", ": ="}, 1) || !AtFunctionName(in)) return ParseExpr(in);
  const Token& name = in.Take();
  in.AcceptAny({"=>", ": ="});
  return MakeNode(ast::NamedArgument{name.text}, name.position, Arguments(ParseExpr(in)));
}

std::vector<ast::Expr> ParseArguments(TokenStream& in, ast::FunctionCall& call) {
  call.distinct = !in.Accept("all") && in.Accept("distinct");
  std::vector<ast::Expr> args;
  do {
    call.variadic = !call.distinct && in.Accept("variadic");
    args.push_back(ParseArgument(in));
  } while (!call.variadic && in.Accept(","));
  return args;
}

void ParseWithinGroup(TokenStream& in, const ast::FunctionCall& call, ast::CallClauses& clauses) {
  const size_t position = in.position();
  if (!in.Accept("within")) return;
  if (!clauses.order_by.empty() || call.distinct || call.variadic) {
    const char* written = call.distinct ? "DISTINCT" : "VARIADIC";
    if (!clauses.order_by.empty()) written = "multiple ORDER BY clauses";
    throw SqlError(SqlState::kSyntaxError, fmt::format("cannot use {} with WITHIN GROUP", written))
        .At(position);
  }
  in.Expect("group (");
  if (!in.At("order")) throw in.SyntaxError();
  clauses.order_by = ParseOrderBy(in);
  clauses.within_group = true;
  in.Expect(")");
}

ast::QualifiedName ParseFunctionName(TokenStream& in) {
  if (in.At(".", 1)) return ParseQualifiedName(in);
  const Token& name = in.Take();
  return {.name = name.text, .position = name.position};
}

ast::Expr ParsePlainCall(TokenStream& in) {
  const size_t position = in.position();
  ast::FunctionCall call{.name = ParseFunctionName(in)};
  if (in.is_flink()) call.name.name = FoldToLower(call.name.name);
  std::vector<ast::Expr> args;
  in.Expect("(");
  call.star = in.Accept("*");
  if (!call.star && !in.At(")")) args = ParseArguments(in, call);
  call.clauses = ParseCallClauses(in, call, args);
  return MakeNode(std::move(call), position, std::move(args));
}

}  // namespace

std::shared_ptr<const ast::CallClauses> ParseCallClauses(TokenStream& in,
                                                         const ast::FunctionCall& call,
                                                         std::span<const ast::Expr> args) {
  auto clauses = std::make_shared<ast::CallClauses>();
  if (!call.star) clauses->order_by = ParseOrderBy(in);
  if (in.is_flink()) clauses->filter = flink::ParseNullTreatment(in, args);
  in.Expect(")");
  if (in.is_flink() && !clauses->filter) clauses->filter = flink::ParseNullTreatment(in, args);
  ParseWithinGroup(in, call, *clauses);
  if (in.Accept("filter (")) {
    in.Expect("where");
    ast::Expr filter = ParseExpr(in);
    if (clauses->filter) {
      filter = MakeNode(ast::Logical::kAnd, call.name.position,
                        Arguments(std::move(*clauses->filter), std::move(filter)));
    }
    clauses->filter = std::move(filter);
    in.Expect(")");
  }
  if (in.Accept("over")) clauses->over = ParseOver(in);
  if (clauses->order_by.empty() && !clauses->filter && !clauses->over) return nullptr;
  return clauses;
}

ast::Expr ParseNormalForm(TokenStream& in) {
  if (!in.AtAny({"nfc", "nfd", "nfkc", "nfkd"})) throw in.SyntaxError();
  const Token& form = in.Take();
  return MakeLiteralNode(ast::Literal::Kind::kString, form.text, form.position);
}

bool AtCall(const TokenStream& in) {
  if (AtValueKeyword(in) || AtUnsupportedForm(in) || FindSpecialForm(in) != nullptr) return true;
  if (in.At(".", 1)) return in.At("(", in.At(".", 3) ? 5 : 3);
  return in.At("(", 1) && AtFunctionName(in);
}

ast::Expr ParseCall(TokenStream& in) {
  const size_t position = in.position();
  if (AtValueKeyword(in)) return ParseValueKeyword(in);
  if (AtUnsupportedForm(in)) throw NotSupported(FoldToUpper(in.Peek().text), position);
  const SpecialForm* form = FindSpecialForm(in);
  if (form == nullptr) return ParsePlainCall(in);
  in.Expect(form->opening);
  ast::Expr expr = form->parse(in, position);
  in.Expect(")");
  return expr;
}

}  // namespace freshet
