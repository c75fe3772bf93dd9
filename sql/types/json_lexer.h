// Splits text into JSON's tokens, with PostgreSQL's errors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/types/text_scanner.h"

namespace freshet {

inline bool IsJsonSpace(char character) {
  return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

// Throws 22P02.
[[noreturn]] void ThrowBadJson(std::string detail);

// The characters of a string token, which point into it or into `scratch`.
std::string_view UnescapeJsonString(std::string_view token, std::string& scratch);

class JsonLexer {
 public:
  enum class Token : uint8_t { kEnd, kPunctuation, kString, kNumber, kKeyword };

  explicit JsonLexer(std::string_view text) : scanner_(text) { Advance(); }

  Token token() const { return token_; }
  std::string_view text() const { return text_; }  // As written, with a string's quotes.

  void Advance();

  // Advances if the token is this punctuation.
  bool Take(char punctuation);

  // For a token that the grammar does not allow, as in: Expected ":", but found "1".
  [[noreturn]] void ThrowExpected(std::string_view wanted) const;

 private:
  Token Scan();
  void ScanString();
  void ScanEscape();
  void ScanNumber();
  std::string_view Scanned() const;
  [[noreturn]] void ThrowBadToken() const;

  TextScanner scanner_;
  Token token_ = Token::kEnd;
  std::string_view text_;  // While scanning, only its start is right.
};

}  // namespace freshet
