#include "sql/parser/parse_from.h"

#include <memory>
#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_from.h"
#include "sql/parser/flink_options.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_call.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_match_recognize.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_time_windows.h"
#include "sql/parser/parse_timed_query.h"
#include "sql/parser/parse_type.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

std::optional<ast::Alias> ParseAlias(TokenStream& in) {
  if (in.At("emit on window") || AtAsofJoin(in) || AtMatchRecognize(in)) return std::nullopt;
  if (AtAsOf(in) || (!in.Accept("as") && !AtName(in))) return std::nullopt;
  ast::Alias alias{ParseName(in)};
  if (in.At("(")) alias.columns = ParseParenthesizedList(in, ParseName);
  return alias;
}

// FOR SYSTEM_TIME may stand on either side of the alias.
void ParseTimeAndAlias(TokenStream& in, ast::FromItem& item) {
  item.system_time = ParseSystemTime(in);
  item.alias = ParseAlias(in);
  if (!item.system_time) item.system_time = ParseSystemTime(in);
}

ast::FromItem ParseDerivedTable(TokenStream& in, bool lateral) {
  const size_t position = in.position();
  auto query = std::make_unique<ast::Query>(ParseParenthesizedQuery(in));
  const bool is_values = std::holds_alternative<ast::Values>(query->body);
  ast::FromItem item{.node = ast::DerivedTable{std::move(query), lateral}, .position = position};
  ParseTimeAndAlias(in, item);
  if (!item.alias && !in.is_flink() && !AtMatchRecognize(in)) {
    throw SqlError(SqlState::kSyntaxError, is_values ? "VALUES in FROM must have an alias"
                                                     : "subquery in FROM must have an alias")
        .WithHint(is_values ? "For example, FROM (VALUES ...) [AS] foo."
                            : "For example, FROM (SELECT ...) [AS] foo.")
        .At(position);
  }
  return item;
}

// unnest(a, b) stands for ROWS FROM (unnest(a), unnest(b)).
void AddCall(ast::TableCall written, std::vector<ast::TableCall>& calls) {
  const auto* call = std::get_if<ast::FunctionCall>(&written.call.node);
  const bool is_plain_unnest = call != nullptr && call->name.name == "unnest" &&
                               call->name.schema.empty() && call->clauses == nullptr &&
                               !call->distinct && !call->variadic && written.columns.empty();
  if (!is_plain_unnest || written.call.args.size() < 2) {
    calls.push_back(std::move(written));
    return;
  }
  for (ast::Expr& array : written.call.args) {
    calls.push_back({MakeCallNode("unnest", written.call.position, Arguments(std::move(array)))});
  }
}

ast::TableCall ParseRowsFromItem(TokenStream& in) {
  if (!AtCall(in)) throw in.SyntaxError();
  ast::TableCall item{ParseCall(in)};
  if (in.Accept("as")) item.columns = ParseParenthesizedList(in, ParseTypedName);
  return item;
}

void ParseColumnDefinitions(TokenStream& in, ast::TableFunction& function) {
  const char* problem = nullptr;
  if (function.with_ordinality) {
    problem = "WITH ORDINALITY cannot be used with a column definition list";
  } else if (function.calls.size() > 1) {
    problem = "ROWS FROM() with multiple functions cannot have a column definition list";
  } else if (!function.calls.front().columns.empty()) {
    problem = "multiple column definition lists are not allowed for the same function";
  }
  if (problem != nullptr) throw SqlError(SqlState::kSyntaxError, problem).At(in.Peek(1).position);
  function.calls.front().columns = ParseParenthesizedList(in, ParseTypedName);
}

// A function's alias may give its columns types as well as names, and then needs no name itself.
std::optional<ast::Alias> ParseFunctionAlias(TokenStream& in, ast::TableFunction& function) {
  if (AtAsOf(in) || in.At("emit on window")) return std::nullopt;
  const size_t name = in.At("as") ? 1 : 0;
  const bool has_name = !in.At("as (");
  const bool has_types = !has_name || (in.At("(", name + 1) && !in.AtAny({",", ")"}, name + 3));
  if (!has_types) return ParseAlias(in);
  if (!in.Accept("as") && !AtName(in)) return std::nullopt;
  std::optional<ast::Alias> alias;
  if (has_name) alias = ast::Alias{ParseName(in)};
  ParseColumnDefinitions(in, function);
  return alias;
}

ast::FromItem ParseTableFunction(TokenStream& in) {
  const size_t position = in.position();
  ast::TableFunction function;
  if (in.Accept("rows from")) {
    for (ast::TableCall& call : ParseParenthesizedList(in, ParseRowsFromItem)) {
      AddCall(std::move(call), function.calls);
    }
  } else {
    AddCall({ParseCall(in)}, function.calls);
  }
  function.with_ordinality = in.Accept("with ordinality");
  std::optional<ast::Alias> alias = ParseFunctionAlias(in, function);
  return {std::move(function), std::move(alias), position};
}

ast::Join::Kind ParseJoinKind(TokenStream& in) {
  using enum ast::Join::Kind;
  if (in.AcceptAny({"left outer", "left"})) return kLeft;
  if (in.AcceptAny({"right outer", "right"})) return kRight;
  if (in.AcceptAny({"full outer", "full"})) return kFull;
  in.Accept("inner");
  return kInner;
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
    return AtAsofJoin(in_) ||
           in_.AtAny({"join", "inner", "cross", "natural", "left", "right", "full"});
  }

  ast::FromItem ParseOperand() {
    ast::FromItem item = ParseRelation();
    if (!AtMatchRecognize(in_)) return item;
    item = ParseMatchRecognize(in_, std::move(item));
    item.alias = ParseAlias(in_);
    return item;
  }

  ast::FromItem ParseRelation() {
    const size_t position = in_.position();
    const bool lateral = in_.Accept("lateral");
    if (!lateral && in_.At("(") && !AtParenthesizedQuery(in_)) return ParseParenthesizedJoin();
    if (++relations_ > kMaxJoinedRelations) {
      throw TooComplex(kMaxJoinedRelations, "relations in a FROM clause").At(position);
    }
    if (in_.At("(")) return ParseDerivedTable(in_, lateral);
    if (auto own = in_.is_flink() ? flink::ParseOwnTableFunction(in_) : std::nullopt) {
      own->alias = ParseAlias(in_);
      return std::move(*own);
    }
    if (AtTimeWindows(in_)) return {ParseTimeWindows(in_), ParseAlias(in_), position};
    if (in_.At("rows from") || AtCall(in_)) return ParseTableFunction(in_);
    if (lateral) throw in_.SyntaxError();
    ast::FromItem item{.node = ast::NamedTable{ParseTableName(in_), flink::ParseTableHint(in_)},
                       .position = position};
    ParseTimeAndAlias(in_, item);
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
    join.asof = in_.Accept("asof");
    const bool cross = in_.Accept("cross");
    if (!cross) {
      join.natural = in_.Accept("natural");
      join.kind = ParseJoinKind(in_);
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
      if (!AtAsOf(in_) && in_.Accept("as")) join.using_alias = ParseName(in_);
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

bool AtAsofJoin(const TokenStream& in) {
  return in.At("asof") && in.AtAny({"join", "inner", "left", "right", "full"}, 1);
}

std::optional<ast::Expr> ParseSystemTime(TokenStream& in) {
  if (!in.Accept("for system_time")) return std::nullopt;
  in.Expect("as");
  in.Expect("of");
  return ParseExpr(in);
}

ast::QualifiedName ParseTableName(TokenStream& in) {
  // No table inherits from another, so ONLY t and t * both mean t.
  const bool only = in.Accept("only");
  ast::QualifiedName name = ParseQualifiedName(in);
  if (!only) in.Accept("*");
  return name;
}

}  // namespace freshet
