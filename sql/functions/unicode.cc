// Unicode's normal forms, and its escapes.

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/functions/characters.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using CodePoints = Scratch<std::vector<utf8proc_int32_t>>;

utf8proc_option_t OptionsOf(Text form) {
  constexpr std::pair<Text, int> kForms[] = {{"nfc", UTF8PROC_COMPOSE},
                                             {"nfd", UTF8PROC_DECOMPOSE},
                                             {"nfkc", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
                                             {"nfkd", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}};
  for (const auto& [name, options] : kForms) {
    if (EqualsIgnoringCase(form, name))
      return static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE);
  }
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("invalid normalization form: {}", form));
}

bool IsAscii(Text text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; });
}

// The result is `text` itself, or lasts until the thread's ResultBuffer is used again.
Text InNormalForm(Text text, Text form, CodePoints& code_points) {
  const utf8proc_option_t options = OptionsOf(form);
  if (IsAscii(text)) return text;
  const auto decompose = [&] {
    return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                              std::ssize(text), code_points.data(), std::ssize(code_points),
                              options);
  };
  const utf8proc_ssize_t decomposed = decompose();
  if (decomposed > std::ssize(code_points)) {
    CheckResultSize(decomposed);
    code_points.resize(decomposed);
    decompose();
  }
  const utf8proc_ssize_t count = utf8proc_normalize_utf32(code_points.data(), decomposed, options);
  std::string& result = ResultBuffer();
  for (utf8proc_ssize_t i = 0; i < count; ++i) AppendCharacter(code_points[i], result);
  return result;
}

Text Normalize(Text text, Text form, Arena& arena, CodePoints& code_points) {
  return KeepResult(InNormalForm(text, form, code_points), arena);
}

bool IsNormalized(Text text, Text form, CodePoints& code_points) {
  return InNormalForm(text, form, code_points) == text;
}

// What follows the backslash: XXXX, +XXXXXX, uXXXX or UXXXXXXXX.
char32_t TakeEscape(TextScanner& scanner) {
  int digits = 4;
  if (scanner.Take('+')) {
    digits = 6;
  } else if (scanner.Take('U')) {
    digits = 8;
  } else {
    scanner.Take('u');
  }
  char32_t code_point = 0;
  for (; digits > 0; --digits) {
    const int digit = HexDigitValue(scanner.Peek());
    if (digit < 0) {
      throw SqlError(SqlState::kSyntaxError, "invalid Unicode escape")
          .WithHint(R"(Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.)");
    }
    code_point = code_point << 4 | digit;
    scanner.Skip(1);
  }
  if (code_point == 0 || code_point > kMaxCodePoint) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("invalid Unicode code point: {:04X}", uint32_t{code_point}));
  }
  return code_point;
}

// Likewise, but joins the two escapes of a surrogate pair.
char32_t TakeEscapedCharacter(TextScanner& scanner) {
  constexpr char32_t kFirstHigh = 0xd800;
  constexpr char32_t kFirstLow = 0xdc00;
  constexpr char32_t kLastLow = 0xdfff;
  const char32_t high = TakeEscape(scanner);
  if (high < kFirstHigh || high > kLastLow) return high;
  const char32_t low = high < kFirstLow && scanner.Take('\\') ? TakeEscape(scanner) : 0;
  if (low < kFirstLow || low > kLastLow)
    throw SqlError(SqlState::kSyntaxError, "invalid Unicode surrogate pair");
  return 0x10000 + ((high - kFirstHigh) << 10) + (low - kFirstLow);
}

Text Unescape(Text text, Arena& arena) {
  std::string& result = ResultBuffer();
  for (TextScanner scanner(text); !scanner.done();) {
    result += scanner.TakeWhile([](char next) { return next != '\\'; });
    if (!scanner.Take('\\')) break;
    AppendCharacter(scanner.Take('\\') ? U'\\' : TakeEscapedCharacter(scanner), result);
  }
  return KeepResult(result, arena);
}

}  // namespace

void RegisterUnicodeFunctions(FunctionRegistry& registry) {
  registry.Add<Normalize>("normalize").Defaults({"NFC"});
  registry.Add<IsNormalized>("is_normalized").Defaults({"NFC"});
  registry.Add<Unescape>("unistr");
}

}  // namespace freshet
