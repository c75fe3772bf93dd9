#include "sql/parser/parse_query.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/keywords.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

SqlError RepeatedClause(std::string_view clause, size_t position) {
  return SqlError(SqlState::kSyntaxError, fmt::format("multiple {} clauses not allowed", clause))
      .At(position);
}

// Whether what follows a query's operand belongs to the same query, or closes it.
bool AtQueryTail(const TokenStream& in, size_t ahead) {
  return in.AtAny({")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for"},
                  ahead);
}

ast::SelectItem ParseSelectItem(TokenStream& in) {
  if (in.At("*")) return {MakeNode(ast::Star{}, in.Take().position)};
  ast::SelectItem item{ParseExpr(in)};
  const bool at_bare_label =
      in.At(TokenKind::kQuotedName) || (in.At(TokenKind::kWord) && IsBareLabel(in.Peek().text));
  if (at_bare_label || in.Accept("as")) item.alias = ParseLabel(in).text;
  return item;
}

bool AtEmptySelectList(const TokenStream& in) {
  return in.At(TokenKind::kEnd) || AtQueryTail(in, 0) ||
         in.AtAny({";", "from", "into", "where", "group", "having"});
}

// Whether the parenthesis that comes next holds a list, as in GROUP BY (a, b).
bool AtParenthesizedList(const TokenStream& in) {
  if (!in.At("(") || AtParenthesizedQuery(in)) return false;
  for (size_t ahead = 1; ahead < in.Peek().closer; ahead += in.Peek(ahead).closer + 1) {
    if (in.At(",", ahead)) return true;
  }
  return false;
}

std::vector<ast::Expr> ParseGroupBy(TokenStream& in) {
  in.AcceptAny({"all", "distinct"});  // They differ only with grouping sets.
  std::vector<ast::Expr> keys;
  do {
    in.Refuse("rollup (", "ROLLUP");
    in.Refuse("cube (", "CUBE");
    in.RefuseAny({"grouping sets"});
    if (AtParenthesizedList(in)) {
      for (ast::Expr& key : ParseParenthesizedList(in, ParseExpr)) keys.push_back(std::move(key));
    } else if (!in.Accept("( )")) {
      keys.push_back(ParseExpr(in));
    }
  } while (in.Accept(","));
  return keys;
}

ast::Select ParseSelect(TokenStream& in) {
  ast::Select select;
  in.Expect("select");
  in.RefuseAny({"distinct on"});
  select.distinct = !in.Accept("all") && in.Accept("distinct");
  if (select.distinct || !AtEmptySelectList(in)) select.items = ParseList(in, ParseSelectItem);
  in.Refuse("into", "SELECT INTO");
  if (in.Accept("from")) select.from = ParseFromList(in);
  select.where = ParseWhere(in);
  if (in.Accept("group")) {
    in.Expect("by");
    select.group_by = ParseGroupBy(in);
  }
  if (in.Accept("having")) select.having = ParseExpr(in);
  in.RefuseAny({"window"});
  return select;
}

std::vector<ast::Expr> ParseRow(TokenStream& in) { return ParseParenthesizedList(in, ParseExpr); }

ast::Query ParseOperand(TokenStream& in) {
  const size_t position = in.position();
  if (in.Accept("(")) {
    ast::Query query = ParseQuery(in);
    in.Expect(")");
    return query;
  }
  if (in.Accept("table")) return ParseWholeTable(in);
  if (in.Accept("values")) {
    return {.body = ast::Values{ParseList(in, ParseRow)}, .position = position};
  }
  return {.body = ParseSelect(in), .position = position};
}

ast::Query ParseSetOperations(TokenStream& in) {
  const size_t position = in.position();
  ast::Union chain;
  chain.operands.push_back(ParseOperand(in));
  while (in.Accept("union")) {
    const bool all = in.Accept("all");
    if (!all) in.Accept("distinct");
    chain.operands.push_back(ParseOperand(in));
    if (!all) chain.distinct_operands = chain.operands.size();
  }
  in.RefuseAny({"intersect", "except"});
  if (chain.operands.size() == 1) return std::move(chain.operands.front());
  return {.body = std::move(chain), .position = position};
}

ast::OrderItem ParseOrderItem(TokenStream& in) {
  ast::OrderItem item{ParseExpr(in)};
  in.Refuse("using", "ORDER BY ... USING");
  item.descending = !in.Accept("asc") && in.Accept("desc");
  if (in.Accept("nulls first")) {
    item.nulls_first = true;
  } else if (in.Accept("nulls last")) {
    item.nulls_first = false;
  }
  return item;
}

ast::Expr ParseFetchCount(TokenStream& in) {
  const size_t position = in.position();
  if (!in.AcceptAny({"first", "next"})) throw in.SyntaxError();
  ast::Expr count = in.AtAny({"row", "rows"})
                        ? MakeLiteralNode(ast::Literal::Kind::kInteger, "1", position)
                        : ParseExprAbove(in, Precedence::kSign);
  if (!in.AcceptAny({"row", "rows"})) throw in.SyntaxError();
  in.RefuseAny({"with ties"});
  in.Expect("only");
  return count;
}

ast::Expr ParseLimit(TokenStream& in) {
  if (in.Accept("fetch")) return ParseFetchCount(in);
  const size_t position = in.Take().position;
  if (in.Accept("all")) return MakeLiteralNode(ast::Literal::Kind::kNull, "null", position);
  ast::Expr count = ParseExpr(in);
  if (in.At(",")) {
    throw SqlError(SqlState::kSyntaxError, "LIMIT #,# syntax is not supported")
        .WithHint("Use separate LIMIT and OFFSET clauses.")
        .At(position);
  }
  return count;
}

// The query may have some of these clauses already, from inside its parentheses.
void ParseOrderAndLimits(TokenStream& in, ast::Query& query) {
  if (in.Accept("order")) {
    in.Expect("by");
    if (!query.order_by.empty()) throw RepeatedClause("ORDER BY", in.position());
    query.order_by = ParseList(in, ParseOrderItem);
  }
  while (in.AtAny({"limit", "fetch", "offset"})) {
    if (in.Accept("offset")) {
      if (query.offset) throw RepeatedClause("OFFSET", in.position());
      query.offset = ParseExpr(in);
      in.AcceptAny({"row", "rows"});
    } else {
      if (query.limit) throw RepeatedClause("LIMIT", in.position());
      query.limit = ParseLimit(in);
    }
  }
  in.RefuseAny({"for update", "for no key update", "for share", "for key share"});
  in.Accept("for read only");
}

ast::CommonTable ParseCommonTable(TokenStream& in) {
  ast::CommonTable table{.alias = {ParseName(in)}};
  if (in.At("(")) table.alias.columns = ParseParenthesizedList(in, ParseName);
  in.Expect("as");
  // These steer PostgreSQL's planner. The binder refuses the one case where a result could tell.
  in.AcceptAny({"materialized", "not materialized"});
  in.Expect("(");
  if (in.AtAny({"insert", "update", "delete"})) {
    throw NotSupported("a data-modifying statement in WITH", in.position());
  }
  table.query = std::make_unique<ast::Query>(ParseQuery(in));
  in.Expect(")");
  return table;
}

}  // namespace

ast::Query ParseQuery(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestQuery();
  return ParseQueryAfterWith(in, ParseWith(in));
}

std::vector<ast::CommonTable> ParseWith(TokenStream& in) {
  in.RefuseAny({"with recursive"});
  if (!in.Accept("with")) return {};
  return ParseList(in, ParseCommonTable);
}

ast::Query ParseQueryAfterWith(TokenStream& in, std::vector<ast::CommonTable> with) {
  ast::Query query = ParseSetOperations(in);
  if (!with.empty()) {
    if (!query.with.empty()) throw RepeatedClause("WITH", with.front().alias.name.position);
    query.with = std::move(with);
  }
  ParseOrderAndLimits(in, query);
  return query;
}

bool AtParenthesizedQuery(const TokenStream& in) {
  size_t depth = 0;
  while (in.At("(", depth)) ++depth;
  if (depth == 0 || !in.AtAny({"select", "values (", "with", "table"}, depth)) return false;
  for (size_t inner = 1; inner < depth; ++inner) {
    if (!AtQueryTail(in, inner + in.Peek(inner).closer + 1)) return false;
  }
  return true;
}

ast::Query ParseWholeTable(TokenStream& in) {
  const size_t position = in.position();
  ast::Select select;
  select.items.push_back({MakeNode(ast::Star{}, position)});
  select.from.push_back({.node = ast::NamedTable{ParseTableName(in)}, .position = position});
  return {.body = std::move(select), .position = position};
}

std::optional<ast::Expr> ParseWhere(TokenStream& in) {
  in.RefuseAny({"where current of"});
  if (!in.Accept("where")) return std::nullopt;
  return ParseExpr(in);
}

}  // namespace freshet
