#include "sql/parser/hide_secrets.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/parser/lexer.h"
#include "sql/parser/spelling.h"
#include "sql/types/secrets.h"

namespace freshet {
namespace {

constexpr std::string_view kHidden = "<hidden>";

// Shortens `sql` to what lies before the first thing that is no token.
std::vector<Token> TokenizeStart(std::string_view& sql, SqlDialect dialect) {
  for (;;) {
    try {
      return Tokenize(sql, dialect);
    } catch (const SqlError& error) {
      const size_t position = error.position().value_or(0);
      sql = sql.substr(0, position < sql.size() ? position : 0);
    }
  }
}

bool IsWord(const Token& token, std::string_view word) {
  return token.kind == TokenKind::kWord && token.text == word;
}

bool IsSymbol(const Token& token, std::string_view text) {
  return (token.kind == TokenKind::kOperator || token.kind == TokenKind::kPunctuation) &&
         token.text == text;
}

bool IsDefinition(const Token& token) { return IsWord(token, "create") || IsWord(token, "alter"); }

bool IsConnector(const Token& token) {
  return IsWord(token, "source") || IsWord(token, "sink") || IsWord(token, "connection");
}

bool IsRole(const Token& token) {
  return IsWord(token, "role") || IsWord(token, "user") || IsWord(token, "group");
}

// Other systems' statements put such options on a table, and some write their names as strings.
bool NamesConnectorOption(const Token& token, const Token& next) {
  if (IsWord(token, "properties")) return IsSymbol(next, ".");
  if (token.text == "url") return false;  // Outside a sink, it is the name of many a column.
  return IsSymbol(next, "=") && (token.text == "connector" || IsSecretOption(token.text) ||
                                 token.text.starts_with("properties."));
}

// Flink's OPTIONS hint, WITH ('key' = ...), or SET of a key that names a credential.
bool OpensQuotedOptions(std::span<const Token> tokens) {
  if (IsSymbol(tokens[0], "/*+")) return true;
  if (tokens.size() < 3) return false;
  if (IsWord(tokens[0], "with"))
    return IsSymbol(tokens[1], "(") && tokens[2].kind == TokenKind::kString;
  if (!IsWord(tokens[0], "set") || tokens[1].kind != TokenKind::kString) return false;
  const std::string& key = tokens[1].text;
  return IsSecretOption(key) || key.ends_with("key") || key.ends_with("token");
}

// The body of a DO block is one string, with statements in it.
bool IsCodeWithSecret(const Token& token) {
  if (token.kind != TokenKind::kString) return false;
  const std::string code = FoldToLower(token.text);
  return code.find("password") != std::string::npos || code.find("secret") != std::string::npos ||
         code.find("properties.") != std::string::npos;
}

// The position of the first token that may be secret.
std::optional<size_t> FindSecret(std::span<const Token> tokens) {
  bool is_definition = false;  // The statement is a CREATE or an ALTER,
  bool has_connector = false;  // and of a source or a sink,
  bool has_role = false;       // or of a role.
  bool is_block = false;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& next = tokens[i + 1];
    if (IsDefinition(token) || (is_definition && IsWord(token, "replace"))) {
      if (IsWord(next, "secret") && i + 2 < tokens.size()) return tokens[i + 2].position;
      is_definition = true;
      has_connector |= IsConnector(next);
      has_role |= IsRole(next);
    }
    has_connector |= is_definition && IsWord(token, "connector") && IsWord(next, "with");
    is_block |= IsWord(token, "do") && (i == 0 || IsSymbol(tokens[i - 1], ";"));
    if (is_block && IsCodeWithSecret(next)) return next.position;
    if (OpensQuotedOptions(tokens.subspan(i))) return next.position;
    const bool is_option = IsSymbol(next, "=");
    if (IsWord(token, "password") &&
        (is_definition || is_option || next.kind == TokenKind::kString))
      return next.position;
    if (has_connector && (IsWord(token, "with") || IsWord(token, "set"))) return next.position;
    if ((has_connector || has_role) && next.kind == TokenKind::kString) return next.position;
    if (is_definition && NamesConnectorOption(token, next)) return next.position;
    if (is_option && (IsWord(token, "connector") || IsWord(token, "secret"))) return next.position;
  }
  return std::nullopt;
}

bool TokensMayHoldSecret(std::span<const Token> statement) {
  for (size_t i = 0; i < statement.size(); ++i) {
    if (OpensQuotedOptions(statement.subspan(i))) return true;
  }
  if (statement.size() < 2 || !IsDefinition(statement[0])) return false;
  return IsRole(statement[1]) || IsConnector(statement[1]) || IsWord(statement[1], "secret") ||
         FindSecret(statement).has_value();
}

}  // namespace

std::string HideSecrets(std::string_view sql) {
  // The text does not say which dialect it is in, so neither reading may show a secret.
  std::string_view readable = sql;
  for (const SqlDialect dialect : {SqlDialect::kFlink, SqlDialect::kPostgres}) {
    std::string_view start = sql;
    const std::vector<Token> tokens = TokenizeStart(start, dialect);
    readable = readable.substr(0, FindSecret(tokens).value_or(start.size()));
  }
  std::string shown(readable);
  if (readable.size() < sql.size()) shown += kHidden;
  return shown;
}

bool MayHoldSecret(const ast::Statement& statement) {
  const ast::Statement::Node& node = statement.node;
  if (const auto* alter = std::get_if<ast::Alter>(&node)) {
    return std::ranges::any_of(alter->actions, [](const ast::Alter::Action& action) {
      return std::holds_alternative<ast::AlterSecret>(action) ||
             std::holds_alternative<ast::AlterConnection>(action);
    });
  }
  return statement.dialect != SqlDialect::kPostgres ||
         std::holds_alternative<ast::AccessPtr>(node) ||
         std::holds_alternative<ast::CreateSource>(node) ||
         std::holds_alternative<ast::CreateSecret>(node) ||
         std::holds_alternative<ast::CreateConnection>(node);
}

SqlError WithoutQuotedSecrets(const SqlError& error, std::string_view sql, SqlDialect dialect) {
  const size_t quotation = error.message().find(" at or near ");
  if (quotation == std::string::npos) return error;
  const std::vector<Token> tokens = TokenizeStart(sql, dialect);
  const auto is_end = [](const Token& token) { return IsSymbol(token, ";"); };
  const auto start = std::find_if(tokens.rbegin(), tokens.rend(), is_end).base();
  if (!TokensMayHoldSecret(std::span(start, tokens.end()))) return error;
  return SqlError(error.state(), std::string(error.message().substr(0, quotation)))
      .At(error.position().value_or(0));
}

}  // namespace freshet
