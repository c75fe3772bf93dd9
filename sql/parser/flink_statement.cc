#include "sql/parser/flink_statement.h"

#include <fmt/core.h>

#include <memory>
#include <string>
#include <utility>

#include "sql/ast/flink.h"
#include "sql/parser/dialect_switch.h"
#include "sql/parser/errors.h"
#include "sql/parser/flink_names.h"
#include "sql/parser/flink_options.h"
#include "sql/parser/flink_table.h"
#include "sql/parser/nodes.h"
#include "sql/parser/parse_ddl.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/spelling.h"

namespace freshet::flink {
namespace {

using StatementNode = ast::Statement::Node;

template <typename Node>
StatementNode AsStatement(Node node, bool is_explained = false) {
  return std::make_shared<const ast::FlinkStatement>(
      ast::FlinkStatement{std::move(node), is_explained});
}

bool AtStatementEnd(const TokenStream& in, size_t ahead = 0) {
  return in.At(TokenKind::kEnd, ahead) || in.At(";", ahead);
}

void RefuseUnsupportedStatements(const TokenStream& in) {
  // clang-format off
  in.RefuseAny({
      "add jar", "remove jar", "show jars", "load module", "unload module", "use modules",
      "show modules", "show full modules", "show functions", "show user functions",
      "show procedures", "show partitions", "show models", "compile plan", "compile and execute",
      "execute plan", "analyze table", "insert overwrite", "replace table",
      "create or replace table", "create or alter", "create materialized table",
      "alter materialized table", "drop materialized table",
      "create catalog", "alter catalog", "drop catalog", "describe catalog", "show create catalog",
      "create function", "create temporary function", "create temporary system function",
      "alter function", "drop function", "drop temporary function",
      "drop temporary system function",
      "create model", "create temporary model", "alter model", "drop model"});
  // clang-format on
}

// ALTER TABLE and ALTER VIEW go on to PostgreSQL's grammar if they only rename or change the owner.
void RefuseAlteration(const TokenStream& in) {
  if (!in.AtAny({"alter table", "alter view"})) return;
  size_t action = in.At("if exists", 2) ? 5 : 3;
  while (in.At(".", action)) action += 2;
  if (in.AtAny({"rename to", "owner to"}, action)) return;
  throw NotSupported(fmt::format("this form of ALTER {}", FoldToUpper(in.Peek(1).text)),
                     in.Peek(action).position)
      .WithHint("Drop it and create it again. Jobs keep their own copy of a definition.");
}

ast::FlinkInsert ParseJobInsert(TokenStream& in) {
  in.RefuseAny({"insert overwrite"});
  in.Expect("insert into");
  ast::FlinkInsert insert;
  insert.table = ParseQualifiedName(in);
  insert.options = ParseOptionsHint(in);
  in.Refuse("partition (", "INSERT with a PARTITION clause");
  if (in.At("(") && !AtParenthesizedQuery(in))
    insert.columns = ParseParenthesizedList(in, ParseName);
  if (insert.options.empty()) insert.options = ParseOptionsHint(in);
  const size_t start = in.position();
  insert.query = ParseQuery(in);
  insert.query_text = in.TextSince(start);
  return insert;
}

// Stays open if the text ends before END.
ast::FlinkStatementSet ParseStatementSet(TokenStream& in) {
  in.Expect("statement set begin");
  ast::FlinkStatementSet set;
  while (!in.At(TokenKind::kEnd)) {
    set.inserts.push_back(ParseJobInsert(in));
    if (!in.At(TokenKind::kEnd) && !in.At("end")) in.Expect(";");
    if (in.Accept("end")) return set;
  }
  set.is_open = true;
  return set;
}

// An insert or a statement set, perhaps after EXECUTE.
bool AtJob(const TokenStream& in, size_t ahead = 0) {
  if (in.At("execute", ahead)) ++ahead;
  return in.AtAny({"insert into", "insert overwrite", "statement set"}, ahead);
}

StatementNode ParseJob(TokenStream& in, bool is_explained) {
  in.Accept("execute");
  if (in.At("insert")) return AsStatement(ParseJobInsert(in), is_explained);
  return AsStatement(ParseStatementSet(in), is_explained);
}

StatementNode ParseExplanation(TokenStream& in) {
  in.Expect("explain");
  if (in.AtAny({"estimated_cost", "changelog_mode", "json_execution_plan", "plan_advice"}))
    throw NotSupported("an option of EXPLAIN", in.position());
  in.Accept("plan for");
  if (AtJob(in)) return ParseJob(in, /*is_explained=*/true);
  auto subject = std::make_unique<ast::Statement>();
  subject->position = in.position();
  subject->dialect = SqlDialect::kFlink;
  subject->node = ParseQuery(in);
  return ast::Explain{std::move(subject)};
}

bool AtExplanation(const TokenStream& in) {
  return in.At("explain") &&
         !in.AtAny({"create", "materialized view", "sink", "subscribe", "analyze", "verbose"}, 1) &&
         (AtJob(in, 1) || !in.At("execute", 1));
}

ast::CreateView ParseViewDefinition(TokenStream& in) {
  ast::CreateView view{.if_not_exists = in.Accept("if not exists")};
  view.name = ParseQualifiedName(in);
  if (in.At("(")) view.columns = ParseParenthesizedList(in, ParseName);
  if (in.Accept("comment")) in.Expect(TokenKind::kString);
  in.Expect("as");
  const size_t start = in.position();
  view.query = ParseQuery(in);
  view.query_text = in.TextSince(start);
  return view;
}

// Whether the verb is followed by [TEMPORARY] TABLE or VIEW.
bool AtTableOrView(const TokenStream& in, std::string_view verb) {
  return in.At(verb) && in.AtAny({"table", "view"}, in.At("temporary", 1) ? 2 : 1);
}

StatementNode ParseTableOrView(TokenStream& in) {
  in.Expect("create");
  const bool is_temporary = in.Accept("temporary");
  if (in.Take().text == "view") {
    ast::CreateView view = ParseViewDefinition(in);
    if (is_temporary) MakeTemporary(view.name);
    return view;
  }
  ast::FlinkCreateTable table = ParseTableDefinition(in);
  if (is_temporary) MakeTemporary(table.name);
  return AsStatement(std::move(table));
}

ast::FlinkDrop ParseDropped(TokenStream& in) {
  in.Expect("drop");
  ast::FlinkDrop drop;
  drop.is_temporary = in.Accept("temporary");
  drop.is_view = in.Take().text == "view";
  drop.if_exists = in.Accept("if exists");
  drop.name = ParseQualifiedName(in);
  return drop;
}

// Older scripts write a key without quotes. One of PostgreSQL's may have a dot too.
bool AtBareKey(const TokenStream& in, size_t ahead) {
  return in.AtAny({"table .", "pipeline .", "execution .", "parallelism .", "state .",
                   "taskmanager .", "jobmanager .", "sql - client .", "restart - strategy"},
                  ahead);
}

bool AtFlinkSetting(const TokenStream& in) {
  return in.AtAny({"set", "reset"}) &&
         (AtStatementEnd(in, 1) || in.At(TokenKind::kString, 1) || AtBareKey(in, 1));
}

// A string, or else the text up to "=" or to the statement's end.
std::string ParseSettingText(TokenStream& in) {
  if (in.At(TokenKind::kString)) return in.Take().text;
  if (AtStatementEnd(in) || in.At("=")) throw in.SyntaxError();
  const size_t start = in.position();
  while (!AtStatementEnd(in) && !in.At("=")) in.Take();
  return std::string(in.TextSince(start));
}

StatementNode ParseFlinkSetting(TokenStream& in) {
  ast::FlinkSet set{.resets = in.Take().text == "reset"};
  if (AtStatementEnd(in)) return AsStatement(std::move(set));
  const size_t position = in.position();
  set.key = ast::Name{ParseSettingText(in), position};
  if (!set.resets && in.Accept("=")) set.value = ParseSettingText(in);
  if (!AtStatementEnd(in) || (!set.resets && !set.value)) {
    throw SqlError(SqlState::kSyntaxError, "syntax error in a setting")  // It may be a secret.
        .WithHint("Write SET 'key' = 'value' or RESET 'key'.")
        .At(in.position());
  }
  if (set.key->text != kDialectSetting) return AsStatement(std::move(set));
  if (set.resets) return ast::Command(ast::Reset{set.key->text});
  return ast::Command(ast::Set{set.key->text, {*set.value}});
}

// There is one catalog with one database, so choosing them changes no setting.
StatementNode ParseUse(TokenStream& in) {
  in.Expect("use");
  const size_t position = in.position();
  const bool names_catalog = !AtStatementEnd(in, 1) && in.Accept("catalog");
  const ast::QualifiedName name = ParseQualifiedName(in);
  const bool is_default = name.name == (names_catalog ? kDefaultCatalog : kDefaultDatabase) &&
                          (name.schema.empty() || name.schema == kDefaultCatalog);
  if (!is_default) {
    throw NotSupported("USE of another catalog or database", position)
        .WithHint("There is only default_catalog.default_database.");
  }
  return ast::Command(
      ast::Set{std::string(kDialectSetting), {std::string(DialectName(SqlDialect::kFlink))}});
}

ast::Query SelectText(std::string_view text, std::string column, size_t position) {
  ast::Select select;
  select.items.push_back({MakeLiteralNode(ast::Literal::Kind::kString, std::string(text), position),
                          std::move(column)});
  return {.body = std::move(select), .position = position};
}

std::optional<StatementNode> ParseShown(TokenStream& in) {
  using enum ast::FlinkShow::What;
  static constexpr std::pair<std::string_view, ast::FlinkShow::What> kListings[] = {
      {"show tables", kTables},     {"show views", kViews},         {"show jobs", kJobs},
      {"show catalogs", kCatalogs}, {"show databases", kDatabases},
  };
  const size_t position = in.position();
  if (in.Accept("show current catalog"))
    return SelectText(kDefaultCatalog, "current catalog name", position);
  if (in.Accept("show current database"))
    return SelectText(kDefaultDatabase, "current database name", position);
  for (const auto& [phrase, what] : kListings) {
    if (!in.Accept(phrase)) continue;
    if (in.AtAny({"from", "in", "like", "ilike", "not"}))
      throw NotSupported(fmt::format("a filter on {}", FoldToUpper(phrase)), in.position());
    return AsStatement(ast::FlinkShow{what});
  }
  return std::nullopt;
}

ast::FlinkStopJob ParseStoppedJob(TokenStream& in) {
  const Token& id = in.Expect(TokenKind::kString);
  in.Refuse("with savepoint", "STOP JOB WITH SAVEPOINT");
  in.Refuse("with drain", "STOP JOB WITH DRAIN");
  return {{id.text, id.position}};
}

}  // namespace

std::optional<ast::Statement::Node> ParseOwnStatement(TokenStream& in) {
  RefuseUnsupportedStatements(in);
  RefuseAlteration(in);
  if (AtJob(in)) return ParseJob(in, /*is_explained=*/false);
  if (AtExplanation(in)) return ParseExplanation(in);
  if (AtTableOrView(in, "create")) return ParseTableOrView(in);
  if (AtTableOrView(in, "drop")) return AsStatement(ParseDropped(in));
  if (AtFlinkSetting(in)) return ParseFlinkSetting(in);
  if (in.At("use")) return ParseUse(in);
  if (in.Accept("begin statement set")) return AsStatement(ast::FlinkStatementSet{.is_open = true});
  if (AtStatementEnd(in, 1) && in.Accept("end")) return AsStatement(ast::FlinkEndSet{});
  if (in.Accept("stop job")) return AsStatement(ParseStoppedJob(in));
  if (in.AcceptAny({"describe", "desc"})) {
    if (!AtStatementEnd(in, 1)) in.Accept("extended");
    return AsStatement(ast::FlinkDescribe{ParseQualifiedName(in)});
  }
  return ParseShown(in);
}

bool LeavesStatementSetOpen(std::string_view sql) {
  try {
    TokenStream in(sql, SqlDialect::kFlink);
    if (!in.Accept("execute statement set")) return false;
    while (!in.At(TokenKind::kEnd) && !in.At("; end")) in.Take();
    return in.At(TokenKind::kEnd);
  } catch (const SqlError&) {
    return false;  // Nor could the client tell where it ends.
  }
}

bool AtCatalogQuery(const TokenStream& in) {
  if (!in.AtAny({"select", "with", "("})) return false;
  for (size_t ahead = 1; !AtStatementEnd(in, ahead); ++ahead) {
    if (in.AtAny({"pg_catalog .", "information_schema .", "pg_class", "pg_namespace", "pg_type"},
                 ahead))
      return true;
  }
  return false;
}

}  // namespace freshet::flink
