#include "sql/parser/ksql_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace freshet::ksql {
namespace {

// Only those that the grammar could not tell from a name.
constexpr std::string_view kReservedKsqlWords[] = {
    "and",   "as",     "between", "by",     "case",  "cast",  "create", "distinct",
    "else",  "end",    "false",   "from",   "full",  "group", "having", "in",
    "inner", "insert", "into",    "is",     "join",  "left",  "like",   "limit",
    "not",   "null",   "on",      "or",     "outer", "right", "select", "then",
    "true",  "when",   "where",   "window", "with",  "within"};

}  // namespace

bool AtKsqlName(const TokenStream& in, size_t ahead) {
  return in.At(TokenKind::kQuotedName, ahead) ||
         (in.At(TokenKind::kWord, ahead) &&
          std::ranges::count(kReservedKsqlWords, in.Peek(ahead).text) == 0);
}

ast::Name ParseKsqlName(TokenStream& in) {
  if (!AtKsqlName(in)) throw in.SyntaxError();
  const Token& token = in.Take();
  const bool is_quoted = token.kind == TokenKind::kQuotedName;
  return {is_quoted ? token.text : absl::AsciiStrToUpper(token.text), token.position};
}

}  // namespace freshet::ksql
