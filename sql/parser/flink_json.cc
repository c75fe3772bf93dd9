#include "sql/parser/flink_json.h"

#include <initializer_list>
#include <string>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_type.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_call.h"
#include "sql/parser/parse_expr.h"

namespace freshet::flink {
namespace {

using Phrases = std::initializer_list<std::string_view>;

ast::Expr KeywordNode(std::string_view keyword, const TokenStream& in) {
  return MakeLiteralNode(ast::Literal::Kind::kString, std::string(keyword), in.position());
}

ast::Expr NullNode(const TokenStream& in) {
  return MakeLiteralNode(ast::Literal::Kind::kNull, "null", in.position());
}

std::optional<std::string_view> AcceptOneOf(TokenStream& in, Phrases phrases) {
  for (const std::string_view phrase : phrases) {
    if (in.Accept(phrase)) return phrase;
  }
  return std::nullopt;
}

std::vector<ast::Expr> ParseDocumentAndPath(TokenStream& in) {
  std::vector<ast::Expr> args = Arguments(ParseExpr(in));
  in.Expect(",");
  args.push_back(ParseExpr(in));
  return args;
}

ast::Expr ParseReturnedType(TokenStream& in) {
  const size_t position = in.position();
  ast::TypeName type = in.Accept("returning") ? ParseType(in) : MakeTypeName("string", position);
  return MakeCastNode(NullNode(in), std::move(type), position);
}

struct JsonBehavior {
  std::string_view kind = "null";
  std::optional<ast::Expr> value;  // Of DEFAULT.
};

struct JsonBehaviors {
  std::optional<JsonBehavior> on_empty;
  std::optional<JsonBehavior> on_error;
};

JsonBehaviors ParseJsonBehaviors(TokenStream& in, Phrases kinds) {
  JsonBehaviors behaviors;
  while (const std::optional<std::string_view> kind = AcceptOneOf(in, kinds)) {
    JsonBehavior behavior{*kind};
    if (kind == "default") behavior.value = ParseExpr(in);
    const size_t position = in.position();
    const bool is_on_empty = in.Accept("on empty");
    if (!is_on_empty) in.Expect("on error");
    SetOnce(is_on_empty ? behaviors.on_empty : behaviors.on_error, std::move(behavior), position);
  }
  if (!behaviors.on_empty) behaviors.on_empty = JsonBehavior{};
  if (!behaviors.on_error) behaviors.on_error = JsonBehavior{};
  return behaviors;
}

// These read what stands between the parentheses.

std::vector<ast::Expr> ParseJsonValueArguments(TokenStream& in) {
  std::vector<ast::Expr> args = ParseDocumentAndPath(in);
  args.push_back(ParseReturnedType(in));
  JsonBehaviors behaviors = ParseJsonBehaviors(in, {"null", "error", "default"});
  for (JsonBehavior* behavior : {&*behaviors.on_empty, &*behaviors.on_error}) {
    args.push_back(KeywordNode(behavior->kind, in));
    args.push_back(behavior->value ? std::move(*behavior->value) : NullNode(in));
  }
  return args;
}

std::string_view ParseJsonWrapper(TokenStream& in) {
  if (!in.AtAny({"with", "without"})) return "without";
  std::string_view wrapper = "without";
  if (in.Take().text == "with")
    wrapper = AcceptOneOf(in, {"conditional", "unconditional"}).value_or("unconditional");
  in.Accept("array");
  in.Expect("wrapper");
  return wrapper;
}

std::vector<ast::Expr> ParseJsonQueryArguments(TokenStream& in) {
  std::vector<ast::Expr> args = ParseDocumentAndPath(in);
  args.push_back(ParseReturnedType(in));
  args.push_back(KeywordNode(ParseJsonWrapper(in), in));
  const JsonBehaviors behaviors =
      ParseJsonBehaviors(in, {"null", "error", "empty array", "empty object"});
  args.push_back(KeywordNode(behaviors.on_empty->kind, in));
  args.push_back(KeywordNode(behaviors.on_error->kind, in));
  return args;
}

std::vector<ast::Expr> ParseJsonExistsArguments(TokenStream& in) {
  std::vector<ast::Expr> args = ParseDocumentAndPath(in);
  const auto on_error = AcceptOneOf(in, {"true", "false", "unknown", "error"});
  if (on_error) in.Expect("on error");
  args.push_back(KeywordNode(on_error.value_or("false"), in));
  return args;
}

bool AtEndOfMembers(const TokenStream& in) {
  return in.AtAny({")", "null on null", "absent on null"});
}

std::vector<ast::Expr> WithNullBehavior(TokenStream& in, std::vector<ast::Expr> args,
                                        std::string_view otherwise) {
  const auto written = AcceptOneOf(in, {"null", "absent"});
  if (written) in.Expect("on null");
  args.insert(args.begin(), KeywordNode(written.value_or(otherwise), in));
  return args;
}

std::vector<ast::Expr> ParseJsonMembers(TokenStream& in) {
  std::vector<ast::Expr> args;
  if (AtEndOfMembers(in)) return WithNullBehavior(in, std::move(args), "null");
  do {
    // KEY is not reserved, so it may be the column that holds the key.
    if (!in.AtAny({"value", ":", ",", "."}, 1)) in.Accept("key");
    args.push_back(ParseExpr(in));
    if (!in.AcceptAny({":", ","})) in.Expect("value");
    args.push_back(ParseExpr(in));
  } while (in.Accept(","));
  return WithNullBehavior(in, std::move(args), "null");
}

std::vector<ast::Expr> ParseJsonElements(TokenStream& in) {
  std::vector<ast::Expr> args;
  if (!AtEndOfMembers(in)) args = ParseList(in, ParseExpr);
  return WithNullBehavior(in, std::move(args), "absent");
}

struct JsonCall {
  std::string_view name;
  std::vector<ast::Expr> (*parse)(TokenStream& in);
};

constexpr JsonCall kJsonCalls[] = {
    {"json_value", ParseJsonValueArguments},   {"json_query", ParseJsonQueryArguments},
    {"json_exists", ParseJsonExistsArguments}, {"json_object", ParseJsonMembers},
    {"json_objectagg", ParseJsonMembers},      {"json_array", ParseJsonElements},
    {"json_arrayagg", ParseJsonElements},
};

}  // namespace

std::optional<ast::Expr> ParseJsonCall(TokenStream& in) {
  if (!in.At("(", 1)) return std::nullopt;
  const size_t position = in.position();
  for (const JsonCall& json : kJsonCalls) {
    if (!in.Accept(json.name)) continue;
    in.Expect("(");
    std::vector<ast::Expr> args = json.parse(in);
    ast::FunctionCall call{.name = {"pg_catalog", std::string(json.name), position}};
    call.clauses = ParseCallClauses(in, call, {});
    return MakeNode(std::move(call), position, std::move(args));
  }
  return std::nullopt;
}

ast::Expr ParseJsonTest(TokenStream& in, ast::Expr value) {
  const size_t position = in.Take().position;
  const bool negated = in.Accept("not");
  in.Expect("json");
  const auto kind = AcceptOneOf(in, {"value", "object", "array", "scalar"});
  ast::Expr test = MakeCallNode(
      "is_json", position, Arguments(std::move(value), KeywordNode(kind.value_or("value"), in)));
  if (!negated) return test;
  return MakeNode(ast::Logical::kNot, position, Arguments(std::move(test)));
}

}  // namespace freshet::flink
