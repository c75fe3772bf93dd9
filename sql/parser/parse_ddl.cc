#include "sql/parser/parse_ddl.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/parse_expr.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_type.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

// What follows CREATE or DROP is none of ours: either PostgreSQL's, or a mistake.
SqlError OtherObject(const TokenStream& in, std::string_view verb, size_t position) {
  // clang-format off
  static constexpr std::string_view kObjects[] = {
      "access method", "aggregate", "cast", "collation", "constraint trigger", "conversion",
      "database", "domain", "event trigger", "extension", "foreign data wrapper", "foreign table",
      "function", "global temporary", "group", "index", "language", "local temporary", "operator",
      "or replace", "owned", "policy", "procedure", "publication", "recursive view", "role",
      "routine", "rule", "schema", "sequence", "server", "statistics", "subscription", "tablespace",
      "temp", "temporary", "text search", "transform", "trigger", "type", "unique index",
      "unlogged", "user"};
  // clang-format on
  for (const std::string_view object : kObjects) {
    if (!in.At(object)) continue;
    return NotSupported(fmt::format("{} {}", verb, FoldToUpper(object)), position);
  }
  return in.SyntaxError();
}

// A value may be a password, so these errors do not quote the text that they point at.
ast::Option ParseOption(TokenStream& in) {
  ast::Option option;
  if (in.At(TokenKind::kString) && in.At("=", 1)) {
    const Token& name = in.Take();
    option.name = {FoldToLower(name.text), name.position};
  } else if (!in.At(TokenKind::kString)) {
    option.name = ParseDottedName(in);
  }
  const bool has_value = in.Accept("=") && AtPlainValue(in);
  if (has_value) option.value = ParsePlainValue(in);
  if (!has_value || !in.AtAny({",", ")"})) {
    throw SqlError(SqlState::kSyntaxError, "syntax error in the list of options")
        .WithHint("Write each as name = 'value', with commas between them.")
        .At(in.position());
  }
  return option;
}

std::vector<ast::Option> ParseOptions(TokenStream& in) {
  in.Expect("with");
  return ParseParenthesizedList(in, ParseOption);
}

void RefuseOtherConstraints(const TokenStream& in) {
  in.Refuse("check", "a CHECK constraint");
  in.Refuse("unique", "a UNIQUE constraint");
  in.Refuse("references", "a foreign key");
  in.Refuse("foreign key", "a foreign key");
  in.Refuse("exclude using", "an exclusion constraint");
  in.Refuse("exclude (", "an exclusion constraint");
}

void RefuseKeyOptions(const TokenStream& in) {
  in.Refuse("with (", "WITH on a primary key");
  in.RefuseAny({"include", "using index", "deferrable", "not deferrable", "initially"});
}

std::optional<std::string> ParseConstraintName(TokenStream& in) {
  if (!in.Accept("constraint")) return std::nullopt;
  return ParseName(in).text;
}

// What makes a column more than a name and a type.
bool AtColumnConstraint(const TokenStream& in) {
  return in.AtAny({"constraint", "not", "null", "default", "primary", "check", "unique",
                   "references", "generated", "as", "collate", "compression"});
}

bool AtTableConstraint(const TokenStream& in) {
  return in.AtAny(
      {"constraint", "primary", "check", "unique", "foreign", "exclude using", "exclude ("});
}

SqlError ColumnConflict(std::string_view problem, const ast::CreateTable& table, size_t position) {
  return SqlError(SqlState::kSyntaxError,
                  fmt::format(R"({} for column "{}" of table "{}")", problem,
                              table.elements.columns.back().name.text, table.name.name))
      .At(position);
}

// Of the table's last column.
void ParseColumnConstraints(TokenStream& in, ast::CreateTable& table) {
  ast::ColumnDefinition& column = table.elements.columns.back();
  bool nullable = false;
  while (AtColumnConstraint(in)) {
    const size_t position = in.position();
    std::optional<std::string> name = ParseConstraintName(in);
    RefuseOtherConstraints(in);
    in.RefuseAny({"collate", "compression"});
    if (in.AtAny({"generated", "as"})) throw NotSupported("a generated column", position);
    if (in.Accept("primary key")) {
      table.elements.primary_keys.push_back({std::move(name), {column.name}, position});
      RefuseKeyOptions(in);
    } else if (in.Accept("default")) {
      if (column.default_value) {
        throw ColumnConflict("multiple default values specified", table, position);
      }
      column.default_value = ParseExprAbove(in, Precedence::kIs);
    } else if (in.Accept("null")) {
      nullable = true;
    } else {
      in.Expect("not null");
      column.not_null = true;
    }
    if (nullable && column.not_null) {
      throw ColumnConflict("conflicting NULL/NOT NULL declarations", table, position);
    }
  }
}

ast::Key ParseTableConstraint(TokenStream& in) {
  ast::Key key{.position = in.position()};
  key.constraint_name = ParseConstraintName(in);
  RefuseOtherConstraints(in);
  in.Expect("primary key");
  key.columns = ParseParenthesizedList(in, ParseName);
  RefuseKeyOptions(in);
  return key;
}

ast::ColumnDefinition ParseColumn(TokenStream& in) {
  in.Refuse("watermark for", "WATERMARK");
  ast::Name name = ParseName(in);
  in.Refuse("as", "a generated column");
  return {std::move(name), ParseTypeName(in)};
}

void ParseTableElement(TokenStream& in, ast::CreateTable& table) {
  in.Refuse("like", "CREATE TABLE ... LIKE");
  if (AtTableConstraint(in)) {
    table.elements.primary_keys.push_back(ParseTableConstraint(in));
    return;
  }
  table.elements.columns.push_back(ParseColumn(in));
  ParseColumnConstraints(in, table);
}

ast::CreateTable ParseCreateTable(TokenStream& in) {
  ast::CreateTable table{.if_not_exists = in.Accept("if not exists")};
  table.name = ParseQualifiedName(in);
  const size_t after_columns = in.At("(") ? in.Peek().closer + 1 : 0;
  if (in.At("as", after_columns)) {
    throw NotSupported("CREATE TABLE ... AS", in.Peek(after_columns).position);
  }
  in.Refuse("with", "CREATE TABLE ... WITH");
  in.Refuse("of", "a typed table");
  in.RefuseAny({"partition of"});
  in.Expect("(");
  if (!in.At(")")) {
    do {
      ParseTableElement(in, table);
    } while (in.Accept(","));
  }
  in.Expect(")");
  in.Refuse("with", "CREATE TABLE ... WITH");
  in.Refuse("using", "a table access method");
  in.RefuseAny({"inherits", "partition by", "without oids", "on commit", "tablespace",
                "append only", "on conflict"});
  return table;
}

ast::ColumnDefinition ParseSourceColumn(TokenStream& in) {
  if (AtTableConstraint(in)) throw NotSupported("a constraint on a source", in.position());
  ast::ColumnDefinition column = ParseColumn(in);
  if (in.AtAny({"generated", "as"})) throw NotSupported("a generated column", in.position());
  if (AtColumnConstraint(in)) {
    throw NotSupported("a constraint or default on a source's column", in.position());
  }
  return column;
}

ast::CreateSource ParseCreateSource(TokenStream& in) {
  ast::CreateSource source{.if_not_exists = in.Accept("if not exists")};
  source.name = ParseQualifiedName(in);
  in.Refuse("with", "a source without a list of columns");
  source.columns = ParseParenthesizedList(in, ParseSourceColumn);
  in.RefuseAny({"include"});
  source.options = ParseOptions(in);
  if (!in.Accept("format")) {
    throw in.SyntaxError().WithHint("The options are followed by FORMAT PLAIN ENCODE JSON.");
  }
  source.format = ParseLabel(in);
  in.Expect("encode");
  source.encoding = ParseLabel(in);
  in.Refuse("(", "an option of ENCODE");
  in.RefuseAny({"key encode"});
  return source;
}

ast::CreateView ParseCreateView(TokenStream& in, bool materialized) {
  ast::CreateView view{.if_not_exists = in.Accept("if not exists"), .materialized = materialized};
  view.name = ParseQualifiedName(in);
  if (in.At("(")) view.columns = ParseParenthesizedList(in, ParseName);
  in.Refuse("with", "an option of a view");
  in.Refuse("using", "a table access method");
  in.RefuseAny({"tablespace"});
  in.Expect("as");
  const size_t start = in.position();
  view.query = ParseQuery(in);
  view.query_text = in.TextSince(start);
  in.RefuseAny({"with no data", "with check option", "with cascaded check option",
                "with local check option", "emit on window close"});
  if (materialized) in.Accept("with data");
  return view;
}

ast::CreateSink ParseCreateSink(TokenStream& in) {
  ast::CreateSink sink{.if_not_exists = in.Accept("if not exists")};
  sink.name = ParseQualifiedName(in);
  in.Refuse("into", "CREATE SINK ... INTO");
  const bool whole_table = in.Accept("from");
  if (!whole_table) in.Expect("as");
  const size_t start = in.position();
  sink.query = whole_table ? ParseWholeTable(in) : ParseQuery(in);
  sink.query_text = whole_table ? "SELECT * FROM " : "";
  sink.query_text += in.TextSince(start);
  in.RefuseAny({"emit on window close"});
  sink.options = ParseOptions(in);
  in.Refuse("format", "FORMAT on a sink");
  return sink;
}

std::optional<ast::ObjectKind> ParseObjectKind(TokenStream& in) {
  if (in.Accept("table")) return ast::ObjectKind::kTable;
  if (in.Accept("source")) return ast::ObjectKind::kSource;
  if (in.Accept("view")) return ast::ObjectKind::kView;
  if (in.Accept("sink")) return ast::ObjectKind::kSink;
  if (!in.Accept("materialized")) return std::nullopt;
  in.Expect("view");
  return ast::ObjectKind::kMaterializedView;
}

}  // namespace

ast::Statement::Node ParseCreate(TokenStream& in) {
  const size_t position = in.Take().position;
  const std::optional<ast::ObjectKind> kind = ParseObjectKind(in);
  if (!kind) throw OtherObject(in, "CREATE", position);
  if (kind == ast::ObjectKind::kTable) return ParseCreateTable(in);
  if (kind == ast::ObjectKind::kSource) return ParseCreateSource(in);
  if (kind == ast::ObjectKind::kSink) return ParseCreateSink(in);
  return ParseCreateView(in, kind == ast::ObjectKind::kMaterializedView);
}

ast::Drop ParseDrop(TokenStream& in) {
  const size_t position = in.Take().position;
  const std::optional<ast::ObjectKind> kind = ParseObjectKind(in);
  if (!kind) throw OtherObject(in, "DROP", position);
  ast::Drop drop{.kind = *kind, .if_exists = in.Accept("if exists")};
  drop.names = ParseList(in, ParseQualifiedName);
  drop.cascade = !in.Accept("restrict") && in.Accept("cascade");
  return drop;
}

}  // namespace freshet
