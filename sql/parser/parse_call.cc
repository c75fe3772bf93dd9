#include "sql/parser/parse_call.h"

#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_type.h"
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
  in.Refuse("similar", "SUBSTRING ... SIMILAR");
  if (args.size() == 1 && in.Accept("from")) {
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

struct SpecialForm {
  std::string_view opening;
  ast::Expr (*parse)(TokenStream& in, size_t position);
};

constexpr SpecialForm kSpecialForms[] = {
    {"cast (", ParseCast},
    {"coalesce (", ParseConditional<ast::Conditional::kCoalesce>},
    {"extract (", ParseExtract},
    {"greatest (", ParseConditional<ast::Conditional::kGreatest>},
    {"least (", ParseConditional<ast::Conditional::kLeast>},
    {"nullif (", ParseNullIf},
    {"overlay (", ParseOverlay},
    {"position (", ParsePosition},
    {"substring (", ParseSubstring},
    {"trim (", ParseTrim},
};

const SpecialForm* FindSpecialForm(const TokenStream& in) {
  for (const SpecialForm& form : kSpecialForms) {
    if (in.At(form.opening)) return &form;
  }
  return nullptr;
}

bool AtUnsupportedForm(const TokenStream& in) {
  return in.AtAny({"collation for (", "grouping (", "normalize (", "treat (", "xmlconcat (",
                   "xmlelement (", "xmlexists (", "xmlforest (", "xmlparse (", "xmlpi (",
                   "xmlroot (", "xmlserialize (", "xmltable ("});
}

bool AtValueKeyword(const TokenStream& in) {
  return in.AtAny({"current_catalog", "current_date", "current_role", "current_schema",
                   "current_time", "current_timestamp", "current_user", "localtime",
                   "localtimestamp", "session_user", "user"});
}

// CURRENT_TIMESTAMP(3) is the keyword's value, cast to that precision.
ast::Expr ParseValueKeyword(TokenStream& in) {
  in.RefuseAny({"current_time", "localtime"});
  const bool has_precision = in.AtAny({"current_timestamp (", "localtimestamp ("});
  if (!has_precision) {
    const Token& keyword = in.Take();
    if (keyword.text == "current_schema") in.Accept("( )");
    return MakeCallNode(keyword.text, keyword.position, {});
  }
  const Token& keyword = in.Take();
  const char* type_name = keyword.text == "localtimestamp" ? "timestamp" : "timestamptz";
  ast::TypeName type{{"pg_catalog", type_name, keyword.position}, ParseTypeModifiers(in)};
  return MakeCastNode(MakeCallNode(keyword.text, keyword.position, {}), std::move(type),
                      keyword.position);
}

ast::Expr ParseArgument(TokenStream& in) {
  in.RefuseAny({"variadic"});
  if (in.AtAny({"=>", ": ="}, 1)) throw NotSupported("a named argument", in.position());
  return ParseExpr(in);
}

ast::QualifiedName ParseFunctionName(TokenStream& in) {
  if (in.At(".", 1)) return ParseQualifiedName(in);
  const Token& name = in.Take();
  return {.name = name.text, .position = name.position};
}

ast::Expr ParsePlainCall(TokenStream& in) {
  const size_t position = in.position();
  ast::FunctionCall call{.name = ParseFunctionName(in)};
  std::vector<ast::Expr> args;
  in.Expect("(");
  call.star = in.Accept("*");
  if (!call.star && !in.At(")")) {
    call.distinct = !in.Accept("all") && in.Accept("distinct");
    args = ParseList(in, ParseArgument);
    in.Refuse("order by", "ORDER BY in an aggregate");
  }
  in.Expect(")");
  in.RefuseAny({"within group"});
  call.has_filter = in.Accept("filter (");
  if (call.has_filter) {
    in.Expect("where");
    args.push_back(ParseExpr(in));
    in.Expect(")");
  }
  in.Refuse("over", "a window function");
  return MakeNode(std::move(call), position, std::move(args));
}

}  // namespace

bool AtCall(const TokenStream& in) {
  if (AtValueKeyword(in) || AtUnsupportedForm(in) || FindSpecialForm(in) != nullptr) return true;
  if (in.At(".", 1)) return in.At("(", 3);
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
