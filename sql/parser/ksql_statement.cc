#include "sql/parser/ksql_statement.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "sql/ast/ksql.h"
#include "sql/parser/dialect_switch.h"
#include "sql/parser/errors.h"
#include "sql/parser/ksql_expr.h"
#include "sql/parser/ksql_names.h"
#include "sql/parser/ksql_query.h"

namespace freshet::ksql {
namespace {

using KsqlNode = decltype(ast::KsqlStatement::node);

ast::Name ParseStringAsName(TokenStream& in) {
  const Token& token = in.Expect(TokenKind::kString);
  return {token.text, token.position};
}

ast::KsqlOption ParseKsqlOption(TokenStream& in) {
  ast::KsqlOption option{in.At(TokenKind::kString) ? ParseStringAsName(in) : ParseKsqlName(in)};
  absl::AsciiStrToUpper(&option.name.text);
  in.Expect("=");
  if (in.At("-") && in.At(TokenKind::kInteger, 1)) option.value = in.Take().text;
  if (!in.At(TokenKind::kString) && !in.At(TokenKind::kInteger) && !in.AtAny({"true", "false"}))
    throw in.SyntaxError();
  option.value += in.Take().text;
  return option;
}

std::vector<ast::KsqlOption> ParseKsqlOptions(TokenStream& in) {
  if (!in.Accept("with")) return {};
  return ParseParenthesizedList(in, ParseKsqlOption);
}

ast::KsqlColumn ParsePlainColumn(TokenStream& in) {
  ast::Name name = ParseKsqlName(in);
  return {std::move(name), ksql::ParseType(in)};
}

ast::KsqlColumn ParseKsqlColumn(TokenStream& in) {
  using Role = ast::KsqlColumn::Role;
  ast::KsqlColumn column = ParsePlainColumn(in);
  if (in.Accept("primary key")) {
    column.role = Role::kPrimaryKey;
  } else if (in.Accept("key")) {
    column.role = Role::kKey;
  } else if (in.Accept("headers")) {
    column.role = Role::kHeaders;
  } else if (in.Accept("header (")) {
    column.role = Role::kHeader;
    column.header = in.Expect(TokenKind::kString).text;
    in.Expect(")");
  }
  return column;
}

std::vector<ast::KsqlColumn> ParseKsqlColumns(TokenStream& in) {
  std::vector<ast::KsqlColumn> columns;
  std::optional<std::vector<ast::Name>> key;
  do {
    if (const size_t position = in.position(); in.Accept("primary key")) {
      SetOnce(key, ParseParenthesizedList(in, ParseKsqlName), position);
    } else {
      columns.push_back(ParseKsqlColumn(in));
    }
  } while (in.Accept(","));
  in.Expect(")");
  for (const ast::Name& name : key.value_or(std::vector<ast::Name>())) {
    const auto column = std::ranges::find(
        columns, name.text, [](const ast::KsqlColumn& each) { return each.name.text; });
    if (column == columns.end()) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("column \"{}\" named in key does not exist", name.text))
          .At(name.position);
    }
    if (column->role != ast::KsqlColumn::Role::kValue) throw Redundant(name.position);
    column->role = ast::KsqlColumn::Role::kPrimaryKey;
  }
  return columns;
}

bool ParseIsTable(TokenStream& in) {
  if (in.Accept("table")) return true;
  if (in.Accept("stream")) return false;
  if (in.AtAny({"connector", "sink connector"}))
    throw NotSupported("a Kafka Connect connector", in.position());
  throw in.SyntaxError().WithHint(
      "ksqlDB's dialect has streams, tables and types. For other objects, SET sql_dialect = "
      "'postgres'.");
}

KsqlNode ParseKsqlCreate(TokenStream& in) {
  if (in.Accept("type")) {
    ast::KsqlCreateType create{.if_not_exists = in.Accept("if not exists")};
    create.name = ParseKsqlName(in);
    in.Expect("as");
    create.type = ksql::ParseType(in);
    return create;
  }
  ast::KsqlCreate create{.or_replace = in.Accept("or replace")};
  create.is_source = in.Accept("source");
  create.is_table = ParseIsTable(in);
  create.if_not_exists = in.Accept("if not exists");
  create.name = ParseKsqlName(in);
  if (in.Accept("(")) create.columns = ParseKsqlColumns(in);
  create.options = ParseKsqlOptions(in);
  if (create.columns.empty() && !create.is_source && in.Accept("as"))
    create.query = ParseSelect(in);
  return create;
}

KsqlNode ParseKsqlInsert(TokenStream& in) {
  ast::Name target = ParseKsqlName(in);
  if (in.AtAny({"with", "select"})) {
    std::vector<ast::KsqlOption> options = ParseKsqlOptions(in);
    return ast::KsqlInsertQuery{std::move(target), std::move(options), ParseSelect(in)};
  }
  ast::KsqlInsertValues insert{std::move(target)};
  if (in.At("(")) insert.columns = ParseParenthesizedList(in, ParseKsqlName);
  in.Expect("values");
  insert.values = ParseParenthesizedList(in, ParseValueExpr);
  in.Refuse(",", "more than one row of VALUES in ksqlDB's dialect");
  return insert;
}

ast::KsqlColumn ParseAddedColumn(TokenStream& in) {
  in.Expect("add");
  in.Accept("column");
  return ParsePlainColumn(in);
}

ast::KsqlAlter ParseKsqlAlter(TokenStream& in) {
  ast::KsqlAlter alter{.is_table = ParseIsTable(in)};
  alter.name = ParseKsqlName(in);
  alter.options = ParseKsqlOptions(in);
  if (alter.options.empty()) alter.added = ParseList(in, ParseAddedColumn);
  return alter;
}

KsqlNode ParseKsqlDrop(TokenStream& in) {
  if (in.Accept("type")) {
    const bool if_exists = in.Accept("if exists");
    return ast::KsqlDropType{ParseKsqlName(in), if_exists};
  }
  ast::KsqlDrop drop{.is_table = ParseIsTable(in)};
  drop.if_exists = in.Accept("if exists");
  drop.name = ParseKsqlName(in);
  drop.deletes_topic = in.Accept("delete topic");
  return drop;
}

bool AtStatementEnd(const TokenStream& in, size_t ahead = 0) {
  return in.At(";", ahead) || in.At(TokenKind::kEnd, ahead);
}

ast::KsqlUpdate ParseKsqlUpdate(TokenStream& in) {
  ast::KsqlUpdate update{ParseKsqlName(in)};
  while (!AtStatementEnd(in)) in.Take();
  return update;
}

ast::KsqlControl ParseControl(TokenStream& in, ast::KsqlControl::Verb verb) {
  if (in.Accept("all")) return {verb};
  return {verb, ParseKsqlName(in)};
}

std::optional<ast::KsqlShow> ParseKsqlShow(TokenStream& in) {
  using What = ast::KsqlShow::What;
  constexpr std::pair<std::string_view, What> kLists[] = {
      {"streams", What::kStreams},     {"tables", What::kTables},
      {"queries", What::kQueries},     {"topics", What::kTopics},
      {"all topics", What::kTopics},   {"types", What::kTypes},
      {"functions", What::kFunctions}, {"properties", What::kProperties},
      {"variables", What::kVariables}};
  for (const auto& [phrase, what] : kLists) {
    if (!in.At(phrase, 1)) continue;
    in.Take();
    in.Expect(phrase);
    const bool is_extended = what <= What::kTopics && in.Accept("extended");
    return ast::KsqlShow{what, is_extended, /*shows_all=*/phrase.starts_with("all")};
  }
  if (in.AtAny({"connectors", "source connectors", "sink connectors", "connector plugins"}, 1))
    throw NotSupported("a Kafka Connect connector", in.position());
  return std::nullopt;
}

KsqlNode ParseKsqlDescribe(TokenStream& in) {
  if (in.AtAny({"streams", "tables"})) {
    using What = ast::KsqlShow::What;
    const What what = in.Take().text == "streams" ? What::kStreams : What::kTables;
    in.Accept("extended");
    return ast::KsqlShow{what, /*is_extended=*/true};
  }
  if (in.AtAny({"function", "connector"}) && !AtStatementEnd(in, 1) && !in.At("extended", 1))
    throw NotSupported("DESCRIBE " + absl::AsciiStrToUpper(in.Peek().text), in.position());
  const bool is_extended = !AtStatementEnd(in, 1) && in.Accept("extended");
  ast::Name name = ParseKsqlName(in);
  return ast::KsqlDescribe{std::move(name), is_extended || in.Accept("extended")};
}

ast::KsqlSet ParseKsqlSet(TokenStream& in, bool is_variable, bool has_value) {
  ast::KsqlSet set{is_variable ? ParseKsqlName(in) : ParseStringAsName(in), std::nullopt,
                   is_variable};
  if (!has_value) return set;
  in.Expect("=");
  set.value = in.Expect(TokenKind::kString).text;
  return set;
}

ast::KsqlPrint ParsePrint(TokenStream& in) {
  ast::KsqlPrint print{.topic = {.position = in.position()}};
  if (in.At(TokenKind::kString) || in.At(TokenKind::kQuotedName)) {
    print.topic.text = in.Take().text;
  } else {
    in.Expect(TokenKind::kWord);
    print.topic.text = in.TextSince(print.topic.position);
  }
  print.from_beginning = in.Accept("from beginning");
  if (in.AcceptAny({"interval", "sample"})) {
    if (in.Peek().text.find_first_not_of('0') == std::string::npos) throw in.SyntaxError();
    print.interval = ParseCount(in);
  }
  if (in.Accept("limit")) print.limit = ParseCount(in);
  return print;
}

ast::KsqlExplain ParseKsqlExplain(TokenStream& in) {
  if (AtStatementEnd(in, 1)) return {ParseKsqlName(in)};
  if (!in.AtAny({"select", "create", "insert"})) throw in.SyntaxError();
  return {std::nullopt, ParseOwnStatement(in)};
}

std::optional<KsqlNode> ParseKsqlNode(TokenStream& in) {
  using Verb = ast::KsqlControl::Verb;
  if (in.At("select")) return ParseSelect(in);
  if (in.Accept("create")) return ParseKsqlCreate(in);
  if (in.Accept("insert")) {
    in.Expect("into");
    return ParseKsqlInsert(in);
  }
  if (in.Accept("delete from")) {
    ast::KsqlDelete deletion{ParseKsqlName(in)};
    if (in.Accept("where")) deletion.where = ParseAnyExpr(in);
    return deletion;
  }
  if (in.Accept("update")) return ParseKsqlUpdate(in);
  if (in.Accept("alter")) return ParseKsqlAlter(in);
  if (in.Accept("drop")) return ParseKsqlDrop(in);
  if (in.Accept("terminate")) return ParseControl(in, Verb::kTerminate);
  if (in.Accept("pause")) return ParseControl(in, Verb::kPause);
  if (in.Accept("resume")) return ParseControl(in, Verb::kResume);
  if (in.Accept("explain")) return ParseKsqlExplain(in);
  if (in.Accept("describe")) return ParseKsqlDescribe(in);
  if (in.Accept("print")) return ParsePrint(in);
  if (in.Accept("define")) return ParseKsqlSet(in, /*is_variable=*/true, /*has_value=*/true);
  if (in.Accept("undefine")) return ParseKsqlSet(in, /*is_variable=*/true, /*has_value=*/false);
  if (in.Accept("unset")) return ParseKsqlSet(in, /*is_variable=*/false, /*has_value=*/false);
  if (in.At(TokenKind::kString, 1) && in.Accept("set"))
    return ParseKsqlSet(in, /*is_variable=*/false, /*has_value=*/true);
  if (in.AtAny({"show", "list"})) return ParseKsqlShow(in);
  in.RefuseAny({"assert", "run script"});
  return std::nullopt;
}

}  // namespace

ast::KsqlPtr ParseOwnStatement(TokenStream& in) {
  const size_t position = in.position();
  std::optional<KsqlNode> node = ParseKsqlNode(in);
  if (!node) return nullptr;
  return std::make_shared<const ast::KsqlStatement>(
      ast::KsqlStatement{std::move(*node), fmt::format("{};", in.TextSince(position))});
}

}  // namespace freshet::ksql
