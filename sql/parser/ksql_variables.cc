#include "sql/parser/ksql_variables.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <span>
#include <utility>
#include <vector>

#include "sql/parser/dialect_switch.h"
#include "sql/parser/lexer.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr std::string_view kVariableStart = "${";
constexpr size_t kMaxVariables = 1000;
constexpr size_t kMaxVariableBytes = size_t{64} << 10;
constexpr size_t kMaxSubstitutedBytes = size_t{8} << 20;

// None if it has something that is no token, which the parser will report.
std::vector<Token> TryTokenizeStatement(std::string_view sql, SqlDialect dialect, size_t start) {
  try {
    return TokenizeStatement(sql, dialect, start);
  } catch (const SqlError&) {
    return {};
  }
}

bool StaysWithinStatement(const std::string& value) {
  const std::vector<Token> tokens = TryTokenizeStatement(value + ';', SqlDialect::kKsql, 0);
  return !tokens.empty() && tokens.back().position == value.size();
}

class VariableExpander {
 public:
  VariableExpander(std::string_view sql, KsqlVariables variables)
      : sql_(sql), variables_(std::move(variables)) {}

  std::string Run(SqlDialect dialect) {
    DialectSwitch dialects;
    while (copied_ < sql_.size()) {
      const std::vector<Token> tokens = TryTokenizeStatement(sql_, dialect, copied_);
      if (tokens.empty()) break;
      const size_t start = out_.size();
      if (dialect == SqlDialect::kKsql) {
        for (const Token& token : tokens) Expand(token);
      }
      CopyUpTo(tokens.back().end);
      if (dialect == SqlDialect::kKsql) Foresee(TryTokenizeStatement(out_, dialect, start));
      for (const Token& token : tokens) dialect = dialects.Follow(token).value_or(dialect);
    }
    CopyUpTo(sql_.size());
    return std::move(out_);
  }

 private:
  void CopyUpTo(size_t end) {
    out_ += sql_.substr(copied_, end - copied_);
    copied_ = end;
  }

  const std::string* ValueOf(std::string_view name) {
    const auto found = variables_.find(absl::AsciiStrToUpper(std::string(name)));
    if (found == variables_.end()) return nullptr;
    substituted_bytes_ += found->second.size();
    if (substituted_bytes_ <= kMaxSubstitutedBytes) return &found->second;
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("variables may add at most {} bytes", kMaxSubstitutedBytes));
  }

  void Expand(const Token& token) {
    if (token.text.find(kVariableStart) == std::string::npos) return;
    CopyUpTo(token.position);
    copied_ = token.end;
    if (token.kind == TokenKind::kPunctuation) return AddBare(token);
    const char quote = token.kind == TokenKind::kString ? '\'' : '`';
    out_ += quote;
    for (const char character : Substituted(token.text))
      out_.append(character == quote ? 2 : 1, character);
    out_ += quote;
  }

  void AddBare(const Token& token) {
    const std::string name = token.text.substr(2, token.text.size() - 3);
    const std::string* value = ValueOf(name);
    if (value == nullptr) {
      throw SqlError(SqlState::kUndefinedParameter,
                     fmt::format("variable \"{}\" is not defined", name))
          .At(token.position);
    }
    if (!StaysWithinStatement(*value)) {
      throw SqlError(SqlState::kSyntaxError,
                     fmt::format("cannot use variable \"{}\" outside quotes", name))
          .WithDetail("Its value has a semicolon, or leaves a quote or a comment open.")
          .At(token.position);
    }
    out_ += *value;
  }

  // $${name} stands for ${name}.
  std::string Substituted(std::string_view text) {
    std::string result;
    for (;;) {
      const size_t start = text.find(kVariableStart);
      const size_t end = text.find('}', start);
      if (end == std::string_view::npos) return result.append(text);
      const bool is_escaped = start > 0 && text[start - 1] == '$';
      const std::string* value =
          is_escaped ? nullptr : ValueOf(text.substr(start + 2, end - start - 2));
      result += text.substr(0, is_escaped ? start - 1 : start);
      result += value != nullptr ? std::string_view(*value) : text.substr(start, end + 1 - start);
      text.remove_prefix(end + 1);
    }
  }

  // A statement that fails ends its text, so those after it can count on it.
  void Foresee(std::span<const Token> tokens) {
    if (tokens.empty() || tokens[0].kind != TokenKind::kWord) return;
    if (tokens[0].text == "define" && tokens.size() == 5)
      DefineVariable(tokens[1].text, tokens[3].text, variables_);
    if (tokens[0].text == "undefine" && tokens.size() == 3)
      DefineVariable(tokens[1].text, std::nullopt, variables_);
  }

  std::string_view sql_;
  KsqlVariables variables_;
  std::string out_;
  size_t copied_ = 0;
  size_t substituted_bytes_ = 0;
};

}  // namespace

void DefineVariable(std::string_view name, const std::optional<std::string>& value,
                    KsqlVariables& variables) {
  const std::string key = absl::AsciiStrToUpper(std::string(name));
  if (!value) {
    variables.erase(key);
    return;
  }
  if (key.size() + value->size() > kMaxVariableBytes ||
      (variables.size() == kMaxVariables && !variables.contains(key))) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("there may be at most {} variables, of at most {} bytes each",
                               kMaxVariables, kMaxVariableBytes));
  }
  variables[key] = *value;
}

std::optional<std::string> ExpandVariables(std::string_view sql, SqlDialect dialect,
                                           const KsqlVariables& variables) {
  if (sql.find(kVariableStart) == std::string_view::npos) return std::nullopt;
  return VariableExpander(sql, variables).Run(dialect);
}

}  // namespace freshet
