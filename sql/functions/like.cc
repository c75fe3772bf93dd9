// LIKE and ILIKE. Patterns escape with a backslash; like_escape rewrites those that do not.

#include <algorithm>

#include "sql/functions/ascii.h"
#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

enum class Matching : uint8_t { kText, kIgnoringCase, kBytes };
using enum Matching;

// In a bytea, each byte is a character.
template <Matching kMatching>
Text FirstCharacter(Text text) {
  if (kMatching == kBytes || text.empty() || static_cast<uint8_t>(text[0]) < 0x80)
    return text.substr(0, 1);
  return FirstCharacters(text, 1);
}

// Consumes the pattern's next element, which is not %, and the text that it matches.
template <Matching kMatching>
bool MatchOne(Text& text, Text& pattern) {
  if (pattern.empty()) return false;
  if (pattern[0] == '_') {
    text.remove_prefix(FirstCharacter<kMatching>(text).size());
    pattern.remove_prefix(1);
    return true;
  }
  if (pattern[0] == '\\') pattern.remove_prefix(1);
  if (pattern.empty()) {
    throw SqlError(SqlState::kInvalidEscapeSequence,
                   "LIKE pattern must not end with escape character");
  }
  if (kMatching == kIgnoringCase ? ToAsciiLower(text[0]) != ToAsciiLower(pattern[0])
                                 : text[0] != pattern[0])
    return false;
  text.remove_prefix(1);
  pattern.remove_prefix(1);
  return true;
}

// Only the latest % ever has to take more text, so this needs no recursion and at most
// |text| * |pattern| steps.
template <Matching kMatching>
bool Like(Text text, Text pattern) {
  bool can_retry = false;
  Text retry_text;
  Text retry_pattern;
  while (!text.empty()) {
    if (pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      if (pattern.empty()) return true;
      can_retry = true;
      retry_text = text;
      retry_pattern = pattern;
    } else if (!MatchOne<kMatching>(text, pattern)) {
      if (!can_retry) return false;
      retry_text.remove_prefix(FirstCharacter<kMatching>(retry_text).size());
      text = retry_text;
      pattern = retry_pattern;
    }
  }
  return pattern.find_first_not_of('%') == Text::npos;
}

template <Matching kMatching>
bool NotLike(Text text, Text pattern) {
  return !Like<kMatching>(text, pattern);
}

template <Matching kMatching>
Text LikeEscape(Text pattern, Text escape, Arena& arena) {
  if (FirstCharacter<kMatching>(escape) != escape) ThrowLongEscape();
  char* result = arena.Allocate(2 * pattern.size());
  char* end = result;
  bool is_escaped = false;
  while (!pattern.empty()) {
    const Text character = FirstCharacter<kMatching>(pattern);
    pattern.remove_prefix(character.size());
    const bool escapes = !is_escaped && character == escape;
    if (escapes || (!is_escaped && character == "\\")) *end++ = '\\';
    if (!escapes) end = std::copy(character.begin(), character.end(), end);
    is_escaped = escapes;
  }
  return {result, end};
}

}  // namespace

void RegisterLike(FunctionRegistry& registry) {
  for (const TypeId text : {TypeId::kText, TypeId::kChar}) {  // The padding of char(n) counts here.
    registry.AddAs<Like<kText>>("~~", {text, TypeId::kText}, TypeId::kBool);
    registry.AddAs<NotLike<kText>>("!~~", {text, TypeId::kText}, TypeId::kBool);
    registry.AddAs<Like<kIgnoringCase>>("~~*", {text, TypeId::kText}, TypeId::kBool);
    registry.AddAs<NotLike<kIgnoringCase>>("!~~*", {text, TypeId::kText}, TypeId::kBool);
  }
  registry.Add<LikeEscape<kText>>("like_escape");

  constexpr TypeId kBytea = TypeId::kBytea;
  registry.AddAs<Like<kBytes>>("~~", {kBytea, kBytea}, TypeId::kBool);
  registry.AddAs<NotLike<kBytes>>("!~~", {kBytea, kBytea}, TypeId::kBool);
  registry.AddAs<LikeEscape<kBytes>>("like_escape", {kBytea, kBytea}, kBytea);
}

}  // namespace freshet
