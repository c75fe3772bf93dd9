// The parser's whole state: a place among the tokens, and how deep it has recursed. The grammar is
// free functions over this.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "sql/parser/lexer.h"
#include "sql/types/sql_error.h"

namespace freshet {

// A `phrase` is keywords in lower case, or symbols, with one space between them: "group by", "(".
// It never matches a string or a quoted name.
class TokenStream {
 public:
  // `sql` outlives the stream, which begins at its byte `start`.
  explicit TokenStream(std::string_view sql, SqlDialect dialect = SqlDialect::kPostgres,
                       size_t start = 0);

  // Of the statement being read.
  SqlDialect dialect() const { return dialect_; }
  bool is_flink() const { return dialect_ == SqlDialect::kFlink; }
  bool is_ksql() const { return dialect_ == SqlDialect::kKsql; }
  void set_dialect(SqlDialect dialect) { dialect_ = dialect; }

  const Token& Peek(size_t ahead = 0) const;  // Past the last token, the kEnd.
  const Token& Take();
  size_t position() const { return Peek().position; }

  bool At(TokenKind kind, size_t ahead = 0) const { return Peek(ahead).kind == kind; }
  bool At(std::string_view phrase, size_t ahead = 0) const { return Match(phrase, ahead) > 0; }
  bool AtAny(std::initializer_list<std::string_view> phrases, size_t ahead = 0) const;

  // Takes all of the phrase or none of it.
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);

  // Takes one ">", even from the front of a longer operator, as ends STRUCT<a STRUCT<b int>>.
  void ExpectClosingAngle();

  // These throw a syntax error at the first token that differs.
  void Expect(std::string_view phrase);
  const Token& Expect(TokenKind kind);

  // Throws 0A000 if the phrase is next, naming `feature` or else the phrase itself.
  void Refuse(std::string_view phrase, std::string_view feature) const;
  void RefuseAny(std::initializer_list<std::string_view> phrases) const;

  SqlError SyntaxError() const;  // At the next token.

  // The text from `position` to the end of the last token taken.
  std::string_view TextSince(size_t position) const;

  // Counts one level of recursion while it lives, and throws 54001 past the limit.
  class [[nodiscard]] Nesting {
   public:
    Nesting(size_t& depth, size_t limit, size_t position);
    ~Nesting() { --depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    size_t& depth_;
  };
  Nesting NestExpression();
  Nesting NestQuery();

 private:
  size_t Match(std::string_view phrase, size_t ahead) const;  // Its length in tokens, or 0.

  std::string_view sql_;
  SqlDialect dialect_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  size_t expression_depth_ = 0;
  size_t query_depth_ = 0;
};

// One or more of what `parse` reads, with commas between them.
template <typename Item>
std::vector<Item> ParseList(TokenStream& in, Item (*parse)(TokenStream&)) {
  std::vector<Item> items;
  do {
    items.push_back(parse(in));
  } while (in.Accept(","));
  return items;
}

template <typename Item>
std::vector<Item> ParseParenthesizedList(TokenStream& in, Item (*parse)(TokenStream&)) {
  in.Expect("(");
  std::vector<Item> items = ParseList(in, parse);
  in.Expect(")");
  return items;
}

}  // namespace freshet
