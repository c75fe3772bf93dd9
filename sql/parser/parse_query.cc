#include "sql/parser/parse_query.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_ddl.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_locking.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_timed_query.h"
#include "sql/parser/parse_window.h"
#include "sql/parser/search_cycle.h"
#include "sql/types/keywords.h"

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
  if (in.At("emit on window")) return item;
  if (at_bare_label || (!AtAsOf(in) && in.Accept("as"))) item.alias = ParseLabel(in).text;
  return item;
}

bool AtEmptySelectList(const TokenStream& in) {
  return in.At(TokenKind::kEnd) || AtQueryTail(in, 0) ||
         in.AtAny({";", "from", "into", "where", "group", "having"}) ||
         (in.At("window") && in.At("as (", 2));
}

// In GROUP BY, (a, b) is two keys, where ROW(a, b) is one.
void AddKeys(ast::Expr expr, std::vector<ast::Expr>& keys) {
  const auto* row = std::get_if<ast::Row>(&expr.node);
  if (row == nullptr || row->has_keyword) {
    keys.push_back(std::move(expr));
    return;
  }
  for (ast::Expr& field : expr.args) AddKeys(std::move(field), keys);
}

ast::GroupItem ParseGroupKeys(TokenStream& in) {
  ast::GroupItem item{.position = in.position()};
  AddKeys(ParseExpr(in), item.keys);
  return item;
}

ast::GroupItem ParseGroupItem(TokenStream& in) {
  using enum ast::GroupItem::Kind;
  const size_t position = in.position();
  if (in.Accept("( )")) return {.position = position};
  if (in.AtAny({"rollup (", "cube ("})) {
    const auto kind = in.Take().text == "rollup" ? kRollup : kCube;
    return {kind, {}, ParseParenthesizedList(in, ParseGroupKeys), position};
  }
  if (!in.Accept("grouping sets")) return ParseGroupKeys(in);
  const TokenStream::Nesting nesting = in.NestQuery();
  return {kSets, {}, ParseParenthesizedList(in, ParseGroupItem), position};
}

void ParseSelectList(TokenStream& in, ast::Select& select) {
  if (in.Accept("distinct on")) {
    select.distinct_on = ParseParenthesizedList(in, ParseExpr);
  } else {
    select.distinct = !in.Accept("all") && in.Accept("distinct");
    if (!select.distinct && AtEmptySelectList(in)) return;
  }
  select.items = ParseList(in, ParseSelectItem);
}

IntoClause ParseInto(TokenStream& in) {
  // TEMP and UNLOGGED are not reserved, so either may be the table's name.
  const bool has_prefix =
      in.At("table", 1) || in.At(TokenKind::kQuotedName, 1) ||
      (in.At(TokenKind::kWord, 1) && UseOfWord(in.Peek(1).text) != WordUse::kReserved);
  const bool is_temporary = has_prefix && AcceptTemporary(in);
  const bool unlogged = has_prefix && !is_temporary && in.Accept("unlogged");
  in.Accept("table");
  IntoClause into{ParseQualifiedName(in), unlogged};
  if (is_temporary) MakeTemporary(into.table);
  return into;
}

// `into` is null where the clause is not allowed.
ast::Select ParseSelect(TokenStream& in, std::optional<IntoClause>* into) {
  ast::Select select;
  in.Expect("select");
  ParseSelectList(in, select);
  if (in.Accept("into")) {
    if (into == nullptr)
      throw SqlError(SqlState::kSyntaxError, "SELECT ... INTO is not allowed here")
          .At(in.position());
    *into = ParseInto(in);
  }
  if (in.Accept("from")) select.from = ParseFromList(in);
  select.where = ParseWhere(in);
  if (in.Accept("group")) {
    in.Expect("by");
    select.group_by_distinct = !in.Accept("all") && in.Accept("distinct");
    select.group_by = ParseList(in, ParseGroupItem);
  }
  if (in.Accept("having")) select.having = ParseExpr(in);
  if (in.Accept("window")) select.windows = ParseList(in, ParseNamedWindow);
  if (in.is_flink() && in.Accept("qualify")) select.qualify = ParseExpr(in);
  return select;
}

std::vector<ast::Expr> ParseValuesRow(TokenStream& in) {
  if (in.is_flink() && !in.Accept("row") && !in.At("(")) return Arguments(ParseExpr(in));
  return ParseParenthesizedList(in, ParseExpr);
}

ast::Query ParseOperand(TokenStream& in, std::optional<IntoClause>* into) {
  const size_t position = in.position();
  if (in.At("(")) return ParseParenthesizedQuery(in);
  if (in.Accept("table")) return ParseWholeTable(in);
  if (in.Accept("values")) {
    return {.body = ast::Values{ParseList(in, ParseValuesRow)}, .position = position};
  }
  return {.body = ParseSelect(in, into), .position = position};
}

ast::SetOperator ParseSetOperator(TokenStream& in) {
  ast::SetOperator op;
  if (in.At("intersect")) op.kind = ast::SetOperator::Kind::kIntersect;
  if (in.At("except")) op.kind = ast::SetOperator::Kind::kExcept;
  in.Take();
  op.all = !in.Accept("distinct") && in.Accept("all");
  return op;
}

ast::Query ParseChain(TokenStream& in, std::initializer_list<std::string_view> operators,
                      ast::Query (*parse_operand)(TokenStream&, std::optional<IntoClause>*),
                      std::optional<IntoClause>* into) {
  const size_t position = in.position();
  ast::SetOperation chain;
  chain.operands.push_back(parse_operand(in, into));
  while (in.AtAny(operators)) {
    chain.operators.push_back(ParseSetOperator(in));
    chain.operands.push_back(parse_operand(in, nullptr));
  }
  if (chain.operands.size() == 1) return std::move(chain.operands.front());
  return {.body = std::move(chain), .position = position};
}

ast::Query ParseIntersections(TokenStream& in, std::optional<IntoClause>* into) {
  return ParseChain(in, {"intersect"}, ParseOperand, into);
}

// Whether it is descending.
bool ParseDirection(TokenStream& in) {
  if (in.AcceptAny({"asc", "using <"})) return false;
  if (in.AcceptAny({"desc", "using >"})) return true;
  in.Refuse("using", "ORDER BY ... USING with an operator other than < or >");
  return false;
}

ast::OrderItem ParseOrderItem(TokenStream& in) {
  ast::OrderItem item{ParseExpr(in)};
  item.descending = ParseDirection(in);
  if (in.Accept("nulls first")) {
    item.nulls_first = true;
  } else if (in.Accept("nulls last")) {
    item.nulls_first = false;
  } else if (in.is_flink()) {
    item.nulls_first = !item.descending;  // NULL sorts lowest.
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
  return count;
}

void ParseFetch(TokenStream& in, ast::Query& query) {
  const size_t position = in.Take().position;
  query.limit = ParseFetchCount(in);
  query.with_ties = in.Accept("with ties");
  if (!query.with_ties) in.Expect("only");
  if (query.with_ties && query.order_by.empty()) {
    throw SqlError(SqlState::kSyntaxError, "WITH TIES cannot be specified without ORDER BY clause")
        .At(position);
  }
}

ast::Expr ParseLimit(TokenStream& in) {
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
  if (in.At("order")) {
    if (!query.order_by.empty()) throw RepeatedClause("ORDER BY", in.Peek(2).position);
    query.order_by = ParseOrderBy(in);
  }
  const size_t inner_clauses = query.locking.size();
  ParseLockingClauses(in, query.locking);
  while (in.AtAny({"limit", "fetch", "offset"})) {
    if (in.Accept("offset")) {
      if (query.offset) throw RepeatedClause("OFFSET", in.position());
      query.offset = ParseExpr(in);
      in.AcceptAny({"row", "rows"});
    } else if (query.limit) {
      throw RepeatedClause("LIMIT", in.position());
    } else if (in.At("fetch")) {
      ParseFetch(in, query);
    } else {
      query.limit = ParseLimit(in);
    }
  }
  if (query.locking.size() == inner_clauses) ParseLockingClauses(in, query.locking);
}

ast::CommonTable ParseCommonTable(TokenStream& in) {
  ast::CommonTable table{.alias = {ParseName(in)}};
  if (in.At("(")) table.alias.columns = ParseParenthesizedList(in, ParseName);
  in.Expect("as");
  if (in.Accept("materialized")) {
    table.materialized = true;
  } else if (in.Accept("not materialized")) {
    table.materialized = false;
  }
  in.Expect("(");
  if (in.AtAny({"insert", "update", "delete"})) {
    throw NotSupported("a data-modifying statement in WITH", in.position());
  }
  table.query = std::make_unique<ast::Query>(ParseQuery(in));
  in.Expect(")");
  ParseSearchAndCycle(in, table);
  return table;
}

}  // namespace

ast::Query ParseQuery(TokenStream& in) {
  const TokenStream::Nesting nesting = in.NestQuery();
  return ParseQueryAfterWith(in, ParseWith(in));
}

ast::Query ParseParenthesizedQuery(TokenStream& in) {
  in.Expect("(");
  ast::Query query = ParseQuery(in);
  in.Expect(")");
  return query;
}

WrittenWith ParseWith(TokenStream& in) {
  if (!in.Accept("with")) return {};
  const bool recursive = in.Accept("recursive");
  return {ParseList(in, ParseCommonTable), recursive};
}

ast::Query ParseQueryAfterWith(TokenStream& in, WrittenWith with, std::optional<IntoClause>* into) {
  ast::Query query = ParseChain(in, {"union", "except"}, ParseIntersections, into);
  if (!with.tables.empty()) {
    if (!query.with.empty()) throw RepeatedClause("WITH", with.tables.front().alias.name.position);
    query.with = std::move(with.tables);
    query.recursive = with.recursive;
  }
  ParseOrderAndLimits(in, query);
  return query;
}

bool AtParenthesizedQuery(const TokenStream& in) {
  size_t depth = 0;
  while (in.At("(", depth)) ++depth;
  const bool at_query = in.is_flink() ? in.AtAny({"select", "values", "with", "table"}, depth) &&
                                            !in.At("table (", depth)
                                      : in.AtAny({"select", "values (", "with", "table"}, depth);
  if (depth == 0 || !at_query) return false;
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

std::vector<ast::SelectItem> ParseSelectList(TokenStream& in) {
  return ParseList(in, ParseSelectItem);
}

std::vector<ast::OrderItem> ParseOrderBy(TokenStream& in) {
  if (!in.Accept("order")) return {};
  in.Expect("by");
  return ParseList(in, ParseOrderItem);
}

}  // namespace freshet
