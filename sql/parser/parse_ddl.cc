#include "sql/parser/parse_ddl.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/materialize.h"
#include "sql/parser/materialize_options.h"
#include "sql/parser/parse_feed.h"
#include "sql/parser/parse_from.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_options.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_roles.h"
#include "sql/parser/parse_sequence.h"
#include "sql/parser/parse_sink.h"
#include "sql/parser/parse_storage.h"
#include "sql/parser/parse_table.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

// What follows CREATE, ALTER or DROP is none of ours: either PostgreSQL's, or a mistake.
SqlError OtherObject(const TokenStream& in, std::string_view verb, size_t position) {
  // clang-format off
  static constexpr std::string_view kObjects[] = {
      "access method", "aggregate", "cast", "collation", "constraint trigger", "conversion",
      "database", "default privileges", "domain", "event trigger", "extension",
      "foreign data wrapper", "foreign table", "function", "global temporary", "group", "language",
      "local temporary", "operator", "owned", "policy", "procedure", "publication",
      "recursive view", "role", "routine", "rule", "server", "statistics",
      "subscription", "system", "tablespace", "temp", "temporary", "text search", "transform",
      "trigger", "unlogged", "user"};
  // clang-format on
  materialize::RefuseCluster(in);
  for (const std::string_view object : kObjects) {
    if (!in.At(object)) continue;
    return NotSupported(fmt::format("{} {}", verb, FoldToUpper(object)), position);
  }
  return in.SyntaxError();
}

ast::CreateSource ParseCreateSource(TokenStream& in) {
  ast::CreateSource source{.if_not_exists = in.Accept("if not exists")};
  source.name = ParseQualifiedName(in);
  if (materialize::AtSource(in)) {
    materialize::ParseSource(in, source);
  } else {
    source.feed = ParseFeed(in, source.name.name);
  }
  return source;
}

// Materialize's IN CLUSTER is read as a storage parameter, which the binder does not keep.
std::optional<ast::Option> ParseClusterChoice(TokenStream& in) {
  const size_t position = in.position();
  if (!in.Accept("in cluster")) return std::nullopt;
  return ast::Option{{"in cluster", position}, ParseLabel(in).text};
}

ast::CreateView ParseCreateView(TokenStream& in, bool materialized) {
  ast::CreateView view{.if_not_exists = in.Accept("if not exists"), .materialized = materialized};
  view.name = ParseQualifiedName(in);
  if (in.At("(")) view.columns = ParseParenthesizedList(in, ParseName);
  if (materialized) {
    const std::optional<ast::Option> cluster = ParseClusterChoice(in);
    view.storage_parameters = ParseStorageParameters(in);
    if (cluster) view.storage_parameters.push_back(*cluster);
  }
  in.Refuse("with", "an option of a view");
  materialize::RefuseCluster(in);
  in.Refuse("using", "a table access method");
  in.RefuseAny({"tablespace"});
  in.Expect("as");
  const size_t start = in.position();
  view.query = ParseQuery(in);
  view.query_text = in.TextSince(start);
  if (!materialized) in.Refuse("emit on window close", "EMIT ON WINDOW CLOSE in a plain view");
  view.emits_on_close = in.Accept("emit on window close");
  in.RefuseAny({"with no data", "with check option", "with cascaded check option",
                "with local check option"});
  if (materialized) in.Accept("with data");
  return view;
}

ast::CreateView ParseReplaceView(TokenStream& in, size_t position) {
  const bool is_temporary = AcceptTemporary(in);
  in.Refuse("materialized view", "CREATE OR REPLACE MATERIALIZED VIEW");
  if (!in.Accept("view")) throw OtherObject(in, "CREATE OR REPLACE", position);
  if (in.At("if not exists")) throw in.SyntaxError();
  ast::CreateView view = ParseCreateView(in, /*materialized=*/false);
  view.or_replace = true;
  if (is_temporary) MakeTemporary(view.name);
  return view;
}

// CONCURRENTLY asks that writers go on during the build. They always do, unless it is unique.
ast::CreateIndex ParseCreateIndex(TokenStream& in, bool unique) {
  if (unique) in.Refuse("concurrently", "building a unique index CONCURRENTLY");
  in.Accept("concurrently");
  ast::CreateIndex index{.if_not_exists = in.Accept("if not exists"), .unique = unique};
  if (index.if_not_exists || !in.AtAny({"on", "in cluster"})) index.name = ParseName(in);
  const std::optional<ast::Option> cluster = ParseClusterChoice(in);
  in.Expect("on");
  index.parent = ParseTableName(in);
  if (in.Accept("using") && !in.Accept("btree")) {
    const ast::Name method = ParseName(in);
    throw NotSupported(fmt::format("index method \"{}\"", method.text), method.position)
        .WithHint("Every index is ordered, like a btree.");
  }
  index.keys = ParseIndexKeys(in, &index.operator_classes);
  if (in.Accept("include")) index.included = ParseParenthesizedList(in, ParseName);
  index.nulls_distinct = ParseNullsDistinct(in);
  index.storage_parameters = ParseStorageParameters(in);
  if (cluster) index.storage_parameters.push_back(*cluster);
  in.RefuseAny({"tablespace"});
  index.where = ParseWhere(in);
  return index;
}

ast::Name ParseEnumLabel(TokenStream& in) {
  const Token& label = in.Expect(TokenKind::kString);
  return {label.text, label.position};
}

ast::CreateType ParseCreateType(TokenStream& in) {
  ast::CreateType type{ParseQualifiedName(in)};
  in.Refuse("as range", "a range type");
  if (!in.Accept("as")) throw NotSupported("a base type", in.position());
  type.is_enum = in.Accept("enum");
  if (in.Accept("( )")) return type;
  if (type.is_enum) {
    type.labels = ParseParenthesizedList(in, ParseEnumLabel);
  } else {
    type.fields = ParseParenthesizedList(in, ParseColumn);
  }
  return type;
}

ast::CreateSchema ParseCreateSchema(TokenStream& in) {
  ast::CreateSchema schema{.if_not_exists = in.Accept("if not exists")};
  if (!in.At("authorization")) schema.name = ParseName(in);
  if (in.Accept("authorization")) {
    in.Refuse("session_user", "AUTHORIZATION SESSION_USER");
    schema.owner = {ParseRoleSpec(in).name};
  }
  in.Refuse("create", "CREATE inside CREATE SCHEMA");
  return schema;
}

ast::QualifiedName ParseSchemaName(TokenStream& in) {
  ast::Name name = ParseName(in);
  return {.name = std::move(name.text), .position = name.position};
}

std::optional<ast::ObjectKind> ParseObjectKind(TokenStream& in) {
  if (in.Accept("table")) return ast::ObjectKind::kTable;
  if (in.Accept("source")) return ast::ObjectKind::kSource;
  if (in.Accept("view")) return ast::ObjectKind::kView;
  if (in.Accept("sink")) return ast::ObjectKind::kSink;
  if (in.Accept("index")) return ast::ObjectKind::kIndex;
  if (in.Accept("type")) return ast::ObjectKind::kType;
  if (in.Accept("schema")) return ast::ObjectKind::kSchema;
  if (in.Accept("sequence")) return ast::ObjectKind::kSequence;
  if (in.Accept("secret")) return ast::ObjectKind::kSecret;
  if (in.Accept("connection")) return ast::ObjectKind::kConnection;
  if (!in.Accept("materialized")) return std::nullopt;
  in.Expect("view");
  return ast::ObjectKind::kMaterializedView;
}

ast::Alter ParseAlterSchema(TokenStream& in) {
  ast::Alter alter{.kind = ast::ObjectKind::kSchema, .name = ParseSchemaName(in)};
  in.Expect("rename");
  in.Expect("to");
  alter.actions.emplace_back(ast::Rename{ast::Rename::Part::kRelation, {}, ParseName(in)});
  return alter;
}

ast::Statement::Node ParseUnloggedTable(TokenStream& in) {
  ast::Statement::Node node = ParseCreateTable(in);
  if (const auto* fed = std::get_if<ast::CreateSource>(&node))
    throw NotSupported("an unlogged table with a connector", fed->name.position);
  if (auto* table = std::get_if<ast::CreateTable>(&node)) table->unlogged = true;
  if (auto* table = std::get_if<ast::CreateTableAs>(&node)) table->unlogged = true;
  return node;
}

ast::CreateSequence ParseUnloggedSequence(TokenStream& in) {
  ast::CreateSequence sequence = ParseCreateSequence(in);
  sequence.unlogged = true;
  return sequence;
}

ast::Statement::Node ParseCreated(TokenStream& in, size_t position) {
  if (in.Accept("unlogged table")) return ParseUnloggedTable(in);
  if (in.Accept("unlogged sequence")) return ParseUnloggedSequence(in);
  if (in.Accept("unique index")) return ParseCreateIndex(in, /*unique=*/true);
  const std::optional<ast::ObjectKind> kind = ParseObjectKind(in);
  if (!kind) throw OtherObject(in, "CREATE", position);
  if (kind == ast::ObjectKind::kIndex) return ParseCreateIndex(in, /*unique=*/false);
  if (kind == ast::ObjectKind::kType) return ParseCreateType(in);
  if (kind == ast::ObjectKind::kSchema) return ParseCreateSchema(in);
  if (kind == ast::ObjectKind::kTable) return ParseCreateTable(in);
  if (kind == ast::ObjectKind::kSequence) return ParseCreateSequence(in);
  if (kind == ast::ObjectKind::kSource) return ParseCreateSource(in);
  if (kind == ast::ObjectKind::kSink) return ParseCreateSink(in);
  if (kind == ast::ObjectKind::kSecret) return ParseCreateSecret(in);
  if (kind == ast::ObjectKind::kConnection) return ParseCreateConnection(in);
  return ParseCreateView(in, kind == ast::ObjectKind::kMaterializedView);
}

}  // namespace

bool AcceptTemporary(TokenStream& in) {
  return in.AcceptAny(
      {"temp", "temporary", "local temp", "local temporary", "global temp", "global temporary"});
}

void MakeTemporary(ast::QualifiedName& name) {
  if (name.schema.empty()) name.schema = "pg_temp";
  if (name.schema.starts_with("pg_temp")) return;
  throw SqlError(SqlState::kInvalidTableDefinition,
                 "cannot create temporary relation in non-temporary schema")
      .At(name.position);
}

ast::Statement::Node ParseCreate(TokenStream& in) {
  const size_t position = in.Take().position;
  if (in.Accept("or replace")) return ParseReplaceView(in, position);
  if (!AcceptTemporary(in)) return ParseCreated(in, position);
  if (!in.AtAny({"table", "view", "sequence", "recursive view"})) throw in.SyntaxError();
  ast::Statement::Node node = ParseCreated(in, position);
  std::visit(
      [](auto& create) {
        if constexpr (requires { MakeTemporary(create.name); }) MakeTemporary(create.name);
      },
      node);
  return node;
}

ast::Alter ParseAlter(TokenStream& in) {
  const size_t position = in.Take().position;
  const std::optional<ast::ObjectKind> kind = ParseObjectKind(in);
  if (!kind) throw OtherObject(in, "ALTER", position);
  if (kind == ast::ObjectKind::kType) throw NotSupported("ALTER TYPE", position);
  if (kind == ast::ObjectKind::kSchema) return ParseAlterSchema(in);
  return ParseAlterActions(in, *kind);
}

ast::Drop ParseDrop(TokenStream& in) {
  const size_t position = in.Take().position;
  const std::optional<ast::ObjectKind> kind = ParseObjectKind(in);
  if (!kind) throw OtherObject(in, "DROP", position);
  if (kind == ast::ObjectKind::kIndex) in.Accept("concurrently");  // Dropping never waits.
  ast::Drop drop{.kind = *kind, .if_exists = in.Accept("if exists")};
  drop.names =
      ParseList(in, kind == ast::ObjectKind::kSchema ? ParseSchemaName : ParseQualifiedName);
  drop.cascade = ParseCascade(in);
  return drop;
}

}  // namespace freshet
