#include "sql/parser/parse_from.h"

#include <memory>
#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_call.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

std::optional<ast::Alias> ParseAlias(TokenStream& in) {
  if (!in.Accept("as") && !AtName(in)) return std::nullopt;
  ast::Alias alias{ParseName(in)};
  if (in.At("(")) alias.columns = ParseParenthesizedList(in, ParseName);
  return alias;
}

ast::FromItem ParseDerivedTable(TokenStream& in) {
  const size_t position = in.position();
  in.Expect("(");
  auto query = std::make_unique<ast::Query>(ParseQuery(in));
  in.Expect(")");
  std::optional<ast::Alias> alias = ParseAlias(in);
  if (!alias) {
    const bool is_values = std::holds_alternative<ast::Values>(query->body);
    throw SqlError(SqlState::kSyntaxError, is_values ? "VALUES in FROM must have an alias"
                                                     : "subquery in FROM must have an alias")
        .WithHint(is_values ? "For example, FROM (VALUES ...) [AS] foo."
                            : "For example, FROM (SELECT ...) [AS] foo.")
        .At(position);
  }
  return {ast::DerivedTable{std::move(query)}, std::move(alias), position};
}

ast::FromItem ParseTableFunction(TokenStream& in) {
  const size_t position = in.position();
  ast::Expr call = ParseCall(in);
  if (!std::holds_alternative<ast::FunctionCall>(call.node)) {
    throw NotSupported("a scalar expression in FROM", position);
  }
  in.RefuseAny({"with ordinality"});
  return {ast::TableFunction{std::move(call)}, ParseAlias(in), position};
}

// Reads one FROM clause, and counts its relations, since each join deepens the tree.
class FromParser {
 public:
  explicit FromParser(TokenStream& in) : in_(in) {}

  ast::FromItem ParseItem() {
    ast::FromItem item = ParseOperand();
    while (AtJoin()) item = ParseJoin(std::move(item));
    return item;
  }

 private:
  bool AtJoin() const {
    return in_.AtAny({"join", "inner", "cross", "natural", "left", "right", "full"});
  }

  ast::FromItem ParseOperand() {
    const size_t position = in_.position();
    in_.RefuseAny({"lateral", "rows from"});
    if (in_.At("(") && !AtParenthesizedQuery(in_)) return ParseParenthesizedJoin();
    if (++relations_ > kMaxJoinedRelations) {
      throw TooComplex(kMaxJoinedRelations, "relations in a FROM clause").At(position);
    }
    if (in_.At("(")) return ParseDerivedTable(in_);
    if (AtCall(in_)) return ParseTableFunction(in_);
    ast::FromItem item{ast::NamedTable{ParseTableName(in_)}, ParseAlias(in_), position};
    in_.RefuseAny({"tablesample"});
    return item;
  }

  ast::FromItem ParseParenthesizedJoin() {
    const TokenStream::Nesting nesting = in_.NestQuery();
    in_.Expect("(");
    ast::FromItem item = ParseItem();
    if (!std::holds_alternative<ast::Join>(item.node) || item.alias) throw in_.SyntaxError();
    in_.Expect(")");
    item.alias = ParseAlias(in_);
    return item;
  }

  ast::FromItem ParseJoin(ast::FromItem left) {
    const size_t position = in_.position();
    ast::Join join{.left = std::make_unique<ast::FromItem>(std::move(left))};
    const bool cross = in_.Accept("cross");
    if (!cross) {
      join.natural = in_.Accept("natural");
      in_.Refuse("left", "LEFT JOIN");
      in_.Refuse("right", "RIGHT JOIN");
      in_.Refuse("full", "FULL JOIN");
      in_.Accept("inner");
    }
    in_.Expect("join");
    if (cross || join.natural) {
      join.right = std::make_unique<ast::FromItem>(ParseOperand());
    } else {
      // In a JOIN b JOIN c ON x ON y, the right side is itself a join.
      const TokenStream::Nesting nesting = in_.NestQuery();
      join.right = std::make_unique<ast::FromItem>(ParseItem());
      ParseCondition(join);
    }
    return {.node = std::move(join), .position = position};
  }

  void ParseCondition(ast::Join& join) {
    if (in_.Accept("using")) {
      join.using_columns = ParseParenthesizedList(in_, ParseName);
      in_.Refuse("as", "an alias for USING");
      return;
    }
    in_.Expect("on");
    join.on = ParseExpr(in_);
  }

  TokenStream& in_;
  size_t relations_ = 0;
};

}  // namespace

std::vector<ast::FromItem> ParseFromList(TokenStream& in) {
  FromParser parser(in);
  std::vector<ast::FromItem> items;
  do {
    items.push_back(parser.ParseItem());
  } while (in.Accept(","));
  return items;
}

ast::QualifiedName ParseTableName(TokenStream& in) {
  // No table inherits from another, so ONLY t and t * both mean t.
  const bool only = in.Accept("only");
  ast::QualifiedName name = ParseQualifiedName(in);
  if (!only) in.Accept("*");
  return name;
}

}  // namespace freshet
