#include "sql/parser/token_stream.h"

#include <algorithm>

#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"
#include "sql/parser/text_limits.h"

namespace freshet {
namespace {

// Removes the first word of `phrase`, and the space after it, if `token` is that word.
bool ConsumeWord(const Token& token, std::string_view& phrase) {
  const bool is_syntax = token.kind == TokenKind::kWord || token.kind == TokenKind::kOperator ||
                         token.kind == TokenKind::kPunctuation;
  if (!is_syntax || token.text[0] != phrase[0] || !phrase.starts_with(token.text)) return false;
  const size_t length = token.text.size();
  if (length < phrase.size() && phrase[length] != ' ') return false;
  phrase.remove_prefix(std::min(length + 1, phrase.size()));
  return true;
}

}  // namespace

TokenStream::TokenStream(std::string_view sql, SqlDialect dialect, size_t start)
    : sql_(sql), dialect_(dialect), tokens_(Tokenize(sql, dialect, start)) {}

const Token& TokenStream::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::Take() {
  const Token& token = Peek();
  if (token.kind != TokenKind::kEnd) ++next_;
  return token;
}

size_t TokenStream::Match(std::string_view phrase, size_t ahead) const {
  size_t length = 0;
  for (; !phrase.empty(); ++length) {
    if (!ConsumeWord(Peek(ahead + length), phrase)) return 0;
  }
  return length;
}

bool TokenStream::AtAny(std::initializer_list<std::string_view> phrases, size_t ahead) const {
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](std::string_view phrase) { return At(phrase, ahead); });
}

bool TokenStream::Accept(std::string_view phrase) {
  const size_t length = Match(phrase, 0);
  next_ += length;
  return length > 0;
}

bool TokenStream::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::any_of(phrases.begin(), phrases.end(),
                     [this](std::string_view phrase) { return Accept(phrase); });
}

void TokenStream::ExpectClosingAngle() {
  if (Accept(">")) return;
  Token& token = tokens_[next_];
  if (token.kind != TokenKind::kOperator || token.text[0] != '>') throw SyntaxError();
  token.text.erase(0, 1);
  ++token.position;
}

void TokenStream::Expect(std::string_view phrase) {
  for (; !phrase.empty(); ++next_) {
    if (!ConsumeWord(Peek(), phrase)) throw SyntaxError();
  }
}

const Token& TokenStream::Expect(TokenKind kind) {
  if (!At(kind)) throw SyntaxError();
  return Take();
}

void TokenStream::Refuse(std::string_view phrase, std::string_view feature) const {
  if (At(phrase)) throw NotSupported(feature, position());
}

void TokenStream::RefuseAny(std::initializer_list<std::string_view> phrases) const {
  for (const std::string_view phrase : phrases) {
    if (At(phrase)) throw NotSupported(FoldToUpper(phrase), position());
  }
}

SqlError TokenStream::SyntaxError() const {
  const Token& token = Peek();
  const std::string_view written = sql_.substr(token.position, token.end - token.position);
  return SyntaxErrorNear("syntax error", written, token.position);
}

std::string_view TokenStream::TextSince(size_t position) const {
  return sql_.substr(position, tokens_[next_ - 1].end - position);
}

TokenStream::Nesting::Nesting(size_t& depth, size_t limit, size_t position) : depth_(depth) {
  if (depth_ == limit) throw TooComplex(limit, "levels of nesting").At(position);
  ++depth_;
}

TokenStream::Nesting TokenStream::NestExpression() {
  return {expression_depth_, kMaxExpressionDepth, position()};
}

TokenStream::Nesting TokenStream::NestQuery() { return {query_depth_, kMaxQueryDepth, position()}; }

}  // namespace freshet
