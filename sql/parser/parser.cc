#include "sql/parser/parser.h"

#include <memory>
#include <optional>
#include <utility>

#include "sql/parser/errors.h"
#include "sql/parser/flink_statement.h"
#include "sql/parser/hide_secrets.h"
#include "sql/parser/ksql_statement.h"
#include "sql/parser/parse_access.h"
#include "sql/parser/parse_command.h"
#include "sql/parser/parse_ddl.h"
#include "sql/parser/parse_describing.h"
#include "sql/parser/parse_dml.h"
#include "sql/parser/parse_foreign_key.h"
#include "sql/parser/parse_name.h"
#include "sql/parser/parse_query.h"
#include "sql/parser/parse_timed_query.h"
#include "sql/parser/parse_transfer.h"
#include "sql/parser/text_limits.h"
#include "sql/parser/token_stream.h"

namespace freshet {
namespace {

void RefuseOtherStatements(const TokenStream& in) {
  // clang-format off
  in.RefuseAny({
      "call", "close", "cluster", "copy",
      "declare", "discard", "execute", "fetch", "import foreign schema", "listen",
      "load", "merge", "move", "notify", "prepare",
      "reindex", "security label",
      "unlisten"});
  // clang-format on
}

ast::Statement::Node ParseExplainable(TokenStream& in) {
  if (in.At("create")) return ParseCreate(in);
  if (in.At("subscribe")) return ParseSubscribe(in);
  WrittenWith with = ParseWith(in);
  if (in.At("insert")) return ParseInsert(in, {std::move(with.tables), with.recursive});
  if (in.At("update")) return ParseUpdate(in, {std::move(with.tables), with.recursive});
  if (in.At("delete")) return ParseDelete(in, {std::move(with.tables), with.recursive});
  RefuseOtherStatements(in);
  std::optional<IntoClause> into;
  ast::Query query = ParseQueryAfterWith(in, std::move(with), &into);
  if (!into) return FinishQueryStatement(in, std::move(query));
  return ast::CreateTableAs{
      .name = std::move(into->table), .query = std::move(query), .unlogged = into->unlogged};
}

ast::Statement::Node ParseExplain(TokenStream& in) {
  const bool has_options = in.At("(") && !AtParenthesizedQuery(in);
  if (has_options || in.AtAny({"analyze", "analyse", "verbose"})) {
    throw NotSupported("an option of EXPLAIN", in.position());
  }
  if (in.Accept("materialized view")) {
    return ast::ExplainRelation{ast::ObjectKind::kMaterializedView, ParseQualifiedName(in)};
  }
  if (in.Accept("sink"))
    return ast::ExplainRelation{ast::ObjectKind::kSink, ParseQualifiedName(in)};
  auto subject = std::make_unique<ast::Statement>();
  subject->position = in.position();
  subject->dialect = in.dialect();
  std::optional<ast::Statement::Node> execute = in.At("execute") ? ParseTransfer(in) : std::nullopt;
  subject->node = execute ? std::move(*execute) : ParseExplainable(in);
  return ast::Explain{std::move(subject)};
}

ast::Statement::Node ParseStatement(TokenStream& in) {
  if (in.is_flink()) {
    if (std::optional<ast::Statement::Node> own = flink::ParseOwnStatement(in))
      return std::move(*own);
  }
  if (in.is_ksql()) {
    if (ast::KsqlPtr own = ksql::ParseOwnStatement(in)) return own;
    if (std::optional<ast::Command> command = ParseCommand(in)) return std::move(*command);
    throw in.SyntaxError();
  }
  if (std::optional<ast::ShowCatalog> show = ParseShowCatalog(in)) return std::move(*show);
  if (in.At("set constraints")) return ParseSetConstraints(in);
  if (in.At("comment")) return ParseComment(in);
  if (std::optional<ast::Command> command = ParseCommand(in)) return std::move(*command);
  if (std::optional<ast::Statement::Node> node = ParseTransfer(in)) return std::move(*node);
  if (ast::AccessPtr access = ParseAccess(in)) return access;
  if (in.Accept("explain")) return ParseExplain(in);
  if (in.At("drop")) return ParseDrop(in);
  if (in.At("alter")) return ParseAlter(in);
  if (in.At("truncate")) return ParseTruncate(in);
  return ParseExplainable(in);
}

TokenStream ReadTokens(std::string_view sql, SqlDialect dialect, size_t start) {
  try {
    return TokenStream(sql, dialect, start);
  } catch (const SqlError& error) {
    throw WithoutQuotedSecrets(error, sql, dialect);
  }
}

}  // namespace

std::vector<ast::Statement> Parse(std::string_view sql, SqlDialect dialect, size_t start) {
  TokenStream in = ReadTokens(sql, dialect, start);
  std::vector<ast::Statement> statements;
  while (!in.At(TokenKind::kEnd)) {
    if (in.Accept(";")) continue;
    if (statements.size() == kMaxStatements) throw TooComplex(kMaxStatements, "statements");
    const size_t position = in.position();
    in.set_dialect(in.Peek().dialect);
    if (in.dialect() != SqlDialect::kPostgres && flink::AtCatalogQuery(in))
      in.set_dialect(SqlDialect::kPostgres);
    statements.push_back({ParseStatement(in), position, in.dialect()});
    if (!in.At(TokenKind::kEnd)) in.Expect(";");
  }
  return statements;
}

}  // namespace freshet
