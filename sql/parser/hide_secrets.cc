#include "sql/parser/hide_secrets.h"

#include <optional>
#include <vector>

#include "sql/parser/lexer.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr std::string_view kHidden = "<hidden>";

// Shortens `sql` to what lies before the first thing that is no token.
std::vector<Token> TokenizeStart(std::string_view& sql) {
  for (;;) {
    try {
      return Tokenize(sql);
    } catch (const SqlError& error) {
      const size_t position = error.position().value_or(0);
      sql = sql.substr(0, position < sql.size() ? position : 0);
    }
  }
}

bool IsWord(const Token& token, std::string_view word) {
  return token.kind == TokenKind::kWord && token.text == word;
}

// The position of the first token that may be secret.
std::optional<size_t> FindSecret(const std::vector<Token>& tokens) {
  bool is_definition = false;  // The statement is a CREATE or an ALTER,
  bool has_connector = false;  // and of a source or a sink.
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& next = tokens[i + 1];
    if (IsWord(token, "create") || IsWord(token, "alter")) {
      is_definition = true;
      has_connector |= IsWord(next, "source") || IsWord(next, "sink");
    }
    const bool is_option = next.kind == TokenKind::kOperator && next.text == "=";
    if (IsWord(token, "password") &&
        (is_definition || is_option || next.kind == TokenKind::kString))
      return next.position;
    if (has_connector && (IsWord(token, "with") || IsWord(token, "set"))) return next.position;
    if (has_connector && next.kind == TokenKind::kString) return next.position;
    if (is_option && (IsWord(token, "connector") || IsWord(token, "secret"))) return next.position;
  }
  return std::nullopt;
}

}  // namespace

std::string HideSecrets(std::string_view sql) {
  std::string_view readable = sql;
  const std::vector<Token> tokens = TokenizeStart(readable);
  readable = readable.substr(0, FindSecret(tokens).value_or(readable.size()));
  std::string shown(readable);
  if (readable.size() < sql.size()) shown += kHidden;
  return shown;
}

}  // namespace freshet
