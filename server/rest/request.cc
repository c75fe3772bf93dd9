#include "server/rest/request.h"

#include <fmt/core.h>

#include <memory>

#include "server/api/route.h"
#include "server/ksql/session_properties.h"
#include "server/session/statement_memory.h"
#include "sql/parser/ksql_variables.h"
#include "sql/parser/parser.h"
#include "sql/types/json_lexer.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kMaxRequestSettings = 1000;

HttpRefusal BadMember(std::string_view name, std::string_view wanted) {
  return {http::Status::kBadRequest, fmt::format("\"{}\" must be {}", name, wanted)};
}

Json ReadJsonObject(std::string_view text) {
  try {
    CheckValidText(text);
    CheckJson(text);
  } catch (const SqlError& error) {
    throw HttpRefusal(http::Status::kBadRequest,
                      SqlError(error.state(), "the request is not valid JSON")
                          .WithDetail(error.detail().empty() ? error.message() : error.detail()));
  }
  const Json object = Json{text}.trimmed();
  if (object.kind() == JsonKind::kObject) return object;
  throw HttpRefusal(http::Status::kBadRequest, "the request is not a JSON object");
}

std::string JsonStringValue(Json string) {
  std::string scratch;
  return std::string(UnescapeJsonString(string.trimmed().bytes, scratch));
}

void ReadSettings(std::string_view member, Json object, KsqlRequest::Settings& into) {
  if (object.kind() == JsonKind::kNull) return;
  if (object.kind() != JsonKind::kObject) throw BadMember(member, "an object");
  for (JsonCursor cursor(object); cursor.Next();) {
    if (into.size() == kMaxRequestSettings)
      throw BadMember(member, fmt::format("an object of at most {} members", kMaxRequestSettings));
    auto& [name, value] = into.emplace_back(JsonStringValue(cursor.key()), std::nullopt);
    const JsonKind kind = cursor.value().kind();
    if (kind >= JsonKind::kArray) throw BadMember(name, "a string, a number or a boolean");
    if (kind == JsonKind::kString) {
      value = JsonStringValue(cursor.value());
    } else if (kind != JsonKind::kNull) {
      value = cursor.value().trimmed().bytes;
    }
  }
}

bool IsForRest(const ast::Statement& statement) {
  return std::holds_alternative<ast::KsqlPtr>(statement.node) ||
         std::get_if<ast::Flush>(std::get_if<ast::Command>(&statement.node)) != nullptr;
}

}  // namespace

KsqlRequest KsqlRequest::Read(std::string_view body, std::string_view subject) {
  KsqlRequest request;
  for (JsonCursor cursor(ReadJsonObject(body)); cursor.Next();) {
    const std::string name = JsonStringValue(cursor.key());
    if (name == subject && cursor.value().kind() == JsonKind::kString) {
      request.text = JsonStringValue(cursor.value());
    } else if (name == "streamsProperties" || name == "properties") {
      ReadSettings(name, cursor.value(), request.properties);
    } else if (name == "sessionVariables") {
      ReadSettings(name, cursor.value(), request.variables);
    }
  }
  if (request.text.empty()) throw BadMember(subject, "given, as a string that is not empty");
  for (const auto& [name, value] : request.properties) CheckKsqlProperty(name, value);
  return request;
}

void KsqlRequest::ApplyTo(Session& session) const {
  for (const auto& [name, value] : properties) SetKsqlProperty(name, value, session.settings());
  for (const auto& [name, value] : variables)
    DefineVariable(name, value, session.state().ksql_variables);
  session.FinishImplicit();
}

void KsqlScript::Read(const KsqlRequest& request, HttpSession& session, MemoryBudget& budget) {
  sql_ = request.text;
  session.activity().NoteQuery(sql_);
  request.ApplyTo(session.sql());
  if (auto expanded =
          ExpandVariables(sql_, SqlDialect::kKsql, session.sql().state().ksql_variables))
    sql_ = std::move(*expanded);
  memory_ = ReserveForSql(sql_, SqlDialect::kKsql, budget);
  for (ast::Statement& syntax : Parse(sql_, SqlDialect::kKsql)) {
    if (!IsForRest(syntax)) {
      throw SqlError(SqlState::kFeatureNotSupported, "this statement cannot be sent over HTTP")
          .WithHint("It is not one of ksqlDB's. Send it to the PostgreSQL port.")
          .At(syntax.position);
    }
    statements_.push_back(std::make_shared<PreparedStatement>(
        std::make_shared<ast::Statement>(std::move(syntax)), std::nullopt));
    statements_.back()->MarkAsOverHttp();
  }
}

const ast::KsqlStatement* KsqlSyntaxOf(const PreparedStatement& statement) {
  const auto* ksql = statement.As<ast::KsqlPtr>();
  return ksql != nullptr ? ksql->get() : nullptr;
}

bool IsQueryOrPrint(const PreparedStatement& statement) {
  const ast::KsqlStatement* syntax = KsqlSyntaxOf(statement);
  return syntax != nullptr && (std::holds_alternative<ast::KsqlSelect>(syntax->node) ||
                               std::holds_alternative<ast::KsqlPrint>(syntax->node));
}

}  // namespace freshet
