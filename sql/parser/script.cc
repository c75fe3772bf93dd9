#include "sql/parser/script.h"

#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

#include "sql/parser/dialect_switch.h"
#include "sql/parser/hide_secrets.h"
#include "sql/parser/lexer.h"

namespace freshet {
namespace {

bool IsOneOfWords(const Token& token, std::initializer_list<std::string_view> words) {
  return token.kind == TokenKind::kWord && std::ranges::count(words, token.text) > 0;
}

std::vector<Token> ReadPiece(std::string_view script, SqlDialect dialect, size_t start) {
  try {
    return TokenizeStatement(script, dialect, start);
  } catch (const SqlError& error) {
    const size_t readable = error.position().value_or(start) - start;
    throw WithoutQuotedSecrets(error, script.substr(start, readable), dialect);
  }
}

// STATEMENT SET, after whichever of BEGIN, EXECUTE and EXPLAIN [PLAN FOR] are written.
bool BeginsStatementSet(std::span<const Token> tokens) {
  while (IsOneOfWords(tokens[0], {"begin", "execute", "explain", "plan", "for"}))
    tokens = tokens.subspan(1);
  return IsOneOfWords(tokens[0], {"statement"}) && IsOneOfWords(tokens[1], {"set"});
}

// Whether its last word is an END that closes no CASE.
bool EndsStatementSet(std::span<const Token> tokens) {
  const auto count = [&](std::string_view word) {
    return std::ranges::count_if(tokens,
                                 [&](const Token& token) { return IsOneOfWords(token, {word}); });
  };
  return tokens.size() > 1 && IsOneOfWords(tokens[tokens.size() - 2], {"end"}) &&
         count("end") > count("case");
}

bool MayChangeDialect(std::span<const Token> tokens) {
  return IsOneOfWords(tokens[0], {"reset", "discard", "rollback", "abort", "commit", "end"}) ||
         std::ranges::any_of(tokens, [](const Token& token) {
           return token.text == kDialectSetting || IsOneOfWords(token, {"set_config"});
         });
}

}  // namespace

std::optional<ScriptStatement> NextStatement(std::string_view script, SqlDialect dialect,
                                             size_t start) {
  std::vector<Token> tokens = ReadPiece(script, dialect, start);
  while (tokens.size() == 1) {
    if (tokens[0].kind == TokenKind::kEnd) return std::nullopt;
    tokens = ReadPiece(script, dialect, tokens[0].end);
  }
  ScriptStatement statement{.begin = tokens[0].position,
                            .may_change_dialect = MayChangeDialect(tokens),
                            .is_end = IsOneOfWords(tokens[0], {"end"})};
  statement.opens_statement_set = dialect == SqlDialect::kFlink && BeginsStatementSet(tokens);
  if (statement.opens_statement_set && !IsOneOfWords(tokens[0], {"begin"})) {
    while (!EndsStatementSet(tokens) && tokens.back().kind != TokenKind::kEnd)
      tokens = ReadPiece(script, dialect, tokens.back().end);
    statement.opens_statement_set = !EndsStatementSet(tokens);
  }
  const bool has_semicolon = tokens.back().kind != TokenKind::kEnd;
  statement.end = has_semicolon || tokens.size() == 1 ? tokens.back().end : tokens.end()[-2].end;
  return statement;
}

bool IsUnfinished(std::string_view script, SqlDialect dialect) {
  try {
    const std::vector<Token> tokens = Tokenize(script, dialect);
    if (tokens.size() == 1) return false;
    const Token& last = tokens[tokens.size() - 2];
    if (last.kind != TokenKind::kPunctuation || last.text != ";") return true;
    if (dialect != SqlDialect::kFlink || last.dialect != dialect) return false;
    bool is_in_set = false;
    for (size_t next = 0; const auto statement = NextStatement(script, dialect, next);) {
      is_in_set = (is_in_set || statement->opens_statement_set) && !statement->is_end;
      next = statement->end;
    }
    return is_in_set;
  } catch (const SqlError& error) {
    return error.message().starts_with("unterminated");
  }
}

}  // namespace freshet
