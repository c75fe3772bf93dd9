#include "sql/types/json_lexer.h"

#include <fmt/core.h>

#include <utility>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

// The letters that may follow a backslash, apart from u, and what each stands for.
constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedCharacters = "\"\\/\b\f\n\r\t";

constexpr size_t kUnitDigits = 4;

bool IsWordCharacter(char character) {
  return IsLetter(character) || IsDigit(character) || character == '_' ||
         static_cast<uint8_t>(character) >= 0x80;
}

bool IsPlainCharacter(char character) {
  return character != '"' && character != '\\' && static_cast<uint8_t>(character) >= ' ';
}

bool IsHighSurrogate(uint32_t unit) { return unit >= 0xd800 && unit <= 0xdbff; }
bool IsLowSurrogate(uint32_t unit) { return unit >= 0xdc00 && unit <= 0xdfff; }

uint32_t TakeCodeUnit(TextScanner& scanner) {
  uint32_t unit = 0;
  for (size_t i = 0; i < kUnitDigits; ++i)
    unit = unit << 4 | static_cast<uint32_t>(HexDigitValue(scanner.Peek(i)));
  scanner.Skip(kUnitDigits);
  return unit;
}

// What follows \u, and a second escape if it is the first of a pair.
uint32_t TakeCodePoint(TextScanner& scanner) {
  const uint32_t first = TakeCodeUnit(scanner);
  if (first == 0) {
    throw SqlError(SqlState::kUntranslatableCharacter, "unsupported Unicode escape sequence")
        .WithDetail("\\u0000 cannot be converted to text.");
  }
  if (!IsHighSurrogate(first) && !IsLowSurrogate(first)) return first;

  const bool is_followed = IsHighSurrogate(first) && scanner.Take('\\') && scanner.Take('u');
  const uint32_t second = is_followed ? TakeCodeUnit(scanner) : 0;
  if (IsHighSurrogate(second))
    ThrowBadJson("Unicode high surrogate must not follow a high surrogate.");
  if (!IsLowSurrogate(second)) ThrowBadJson("Unicode low surrogate must follow a high surrogate.");
  return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

void AppendUtf8(uint32_t code_point, std::string& out) {
  constexpr uint32_t kLeads[] = {0x00, 0xc0, 0xe0, 0xf0};
  const int more = int{code_point >= 0x80} + int{code_point >= 0x800} + int{code_point >= 0x10000};
  out += static_cast<char>(kLeads[more] | code_point >> (6 * more));
  for (int i = more - 1; i >= 0; --i)
    out += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3f));
}

}  // namespace

void ThrowBadJson(std::string detail) {
  throw SqlError(SqlState::kInvalidTextRepresentation, "invalid input syntax for type json")
      .WithDetail(std::move(detail));
}

std::string_view UnescapeJsonString(std::string_view token, std::string& scratch) {
  const std::string_view inside = token.substr(1, token.size() - 2);
  if (inside.find('\\') == std::string_view::npos) return inside;
  scratch.clear();
  TextScanner scanner(inside);
  while (true) {
    scratch += scanner.TakeWhile(IsPlainCharacter);
    if (!scanner.Take('\\')) return scratch;
    if (scanner.Take('u')) {
      AppendUtf8(TakeCodePoint(scanner), scratch);
    } else {
      scratch += kEscapedCharacters[kEscapeLetters.find(scanner.Peek())];
      scanner.Skip(1);
    }
  }
}

void JsonLexer::Advance() {
  scanner_.TakeWhile(IsJsonSpace);
  text_ = scanner_.rest();
  token_ = Scan();
  text_ = Scanned();
}

bool JsonLexer::Take(char punctuation) {
  if (token_ != Token::kPunctuation || text_[0] != punctuation) return false;
  Advance();
  return true;
}

void JsonLexer::ThrowExpected(std::string_view wanted) const {
  if (token_ == Token::kEnd) ThrowBadJson("The input string ended unexpectedly.");
  ThrowBadJson(fmt::format("Expected {}, but found \"{}\".", wanted, text_));
}

JsonLexer::Token JsonLexer::Scan() {
  if (scanner_.done()) return Token::kEnd;
  const char first = scanner_.Peek();
  if (first == '"') {
    ScanString();
    return Token::kString;
  }
  if (first == '-' || IsDigit(first)) {
    ScanNumber();
    return Token::kNumber;
  }
  if (IsWordCharacter(first)) {
    const std::string_view word = scanner_.TakeWhile(IsWordCharacter);
    if (word != "true" && word != "false" && word != "null") ThrowBadToken();
    return Token::kKeyword;
  }
  scanner_.Skip(1);
  if (std::string_view("{}[],:").find(first) == std::string_view::npos) ThrowBadToken();
  return Token::kPunctuation;
}

void JsonLexer::ScanString() {
  scanner_.Skip(1);
  while (true) {
    scanner_.TakeWhile(IsPlainCharacter);
    if (scanner_.Take('"')) return;
    if (scanner_.done()) ThrowBadToken();
    if (!scanner_.Take('\\')) {
      ThrowBadJson(fmt::format("Character with value 0x{:02x} must be escaped.",
                               static_cast<uint8_t>(scanner_.Peek())));
    }
    ScanEscape();
  }
}

void JsonLexer::ScanEscape() {
  if (scanner_.done()) ThrowBadToken();
  if (scanner_.Take('u')) {
    for (size_t i = 0; i < kUnitDigits; ++i) {
      if (HexDigitValue(scanner_.Peek(i)) < 0)
        ThrowBadJson(R"("\u" must be followed by four hexadecimal digits.)");
    }
    return scanner_.Skip(kUnitDigits);
  }
  if (kEscapeLetters.find(scanner_.Peek()) == std::string_view::npos) {
    ThrowBadJson(
        fmt::format(R"(Escape sequence "\{}" is invalid.)", FirstCharacters(scanner_.rest(), 1)));
  }
  scanner_.Skip(1);
}

void JsonLexer::ScanNumber() {
  scanner_.Take('-');
  bool is_valid = scanner_.Take('0') || !scanner_.TakeDigits().empty();
  if (scanner_.Take('.') && scanner_.TakeDigits().empty()) is_valid = false;
  if (scanner_.Take('e') || scanner_.Take('E')) {
    scanner_.TakeSign();
    if (scanner_.TakeDigits().empty()) is_valid = false;
  }
  if (!scanner_.TakeWhile(IsWordCharacter).empty() || !is_valid) ThrowBadToken();
}

std::string_view JsonLexer::Scanned() const { return {text_.data(), scanner_.rest().data()}; }

void JsonLexer::ThrowBadToken() const {
  ThrowBadJson(fmt::format("Token \"{}\" is invalid.", Scanned()));
}

}  // namespace freshet
