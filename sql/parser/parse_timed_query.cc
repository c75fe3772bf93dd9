#include "sql/parser/parse_timed_query.h"

#include <fmt/core.h>

#include <memory>
#include <set>
#include <string>
#include <utility>

#include "sql/ast/timed_query.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/types/scalar_text.h"

namespace freshet {
namespace {

void ParseAsOf(TokenStream& in, ast::TimedQuery& timed) {
  if (!in.Accept("as of")) return;
  timed.at_least = in.Accept("at least");
  timed.as_of = ParseExpr(in);
}

void ParseChangeEnvelope(TokenStream& in, ast::Subscribe& subscribe) {
  if (in.Accept("debezium")) {
    subscribe.envelope = ast::ChangeEnvelope::kDebezium;
  } else {
    in.Expect("upsert");
    subscribe.envelope = ast::ChangeEnvelope::kUpsert;
  }
  if (!in.Accept("( key"))
    throw in.SyntaxError().WithHint("Name the key, as in ENVELOPE UPSERT (KEY (id)).");
  subscribe.key = ParseParenthesizedList(in, ParseName);
  in.Expect(")");
}

void ParseSubscribeOptions(TokenStream& in, ast::Subscribe& subscribe) {
  std::set<std::string> seen;
  in.Expect("(");
  do {
    const ast::Name name = ParseFoldedLabel(in);
    if (name.text != "snapshot" && name.text != "progress") {
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("unrecognized SUBSCRIBE option \"{}\"", name.text))
          .WithHint("The options are SNAPSHOT and PROGRESS.")
          .At(name.position);
    }
    if (!seen.insert(name.text).second)
      throw SqlError(SqlState::kSyntaxError, "conflicting or redundant options").At(name.position);
    const bool has_value = in.Accept("=") || AtPlainValue(in);
    bool& option = name.text == "snapshot" ? subscribe.snapshot : subscribe.progress;
    option = !has_value || ParseBool(ParsePlainValue(in));
  } while (in.Accept(","));
  in.Expect(")");
}

}  // namespace

ast::TimedQueryPtr ParseSubscribe(TokenStream& in) {
  in.Expect("subscribe");
  in.Accept("to");
  auto timed = std::make_shared<ast::TimedQuery>();
  timed->query = in.At("(") ? ParseParenthesizedQuery(in) : ParseWholeTable(in);
  ast::Subscribe subscribe;
  if (in.Accept("envelope")) ParseChangeEnvelope(in, subscribe);
  in.RefuseAny({"within timestamp order by"});
  if (in.Accept("with")) ParseSubscribeOptions(in, subscribe);
  ParseAsOf(in, *timed);
  if (in.Accept("up to")) subscribe.up_to = ParseExpr(in);
  timed->subscribe = std::move(subscribe);
  return timed;
}

ast::Statement::Node FinishQueryStatement(TokenStream& in, ast::Query query) {
  if (!in.At("as of")) return query;
  auto timed = std::make_shared<ast::TimedQuery>();
  timed->query = std::move(query);
  ParseAsOf(in, *timed);
  return ast::TimedQueryPtr(std::move(timed));
}

bool AtAsOf(const TokenStream& in) {
  if (!in.At("as of") || in.At(TokenKind::kEnd, 2)) return false;
  const bool at_name = in.At(TokenKind::kWord, 3) || in.At(TokenKind::kQuotedName, 3);
  if (in.At("(", 2)) return !at_name || !in.AtAny({",", ")"}, 4);
  // clang-format off
  return !in.AtAny({
      ",", ")", ";", "as", "cross", "emit", "except", "fetch", "for", "from", "full", "group",
      "having", "inner", "intersect", "into", "join", "left", "limit", "natural", "offset", "on",
      "order", "returning", "right", "tablesample", "union", "using", "where", "window", "with"},
      2);
  // clang-format on
}

}  // namespace freshet
