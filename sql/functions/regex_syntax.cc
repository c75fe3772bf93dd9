#include "sql/functions/regex_syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <optional>
#include <utility>
#include <vector>

#include "sql/functions/ascii.h"
#include "sql/functions/characters.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr size_t kMaxPatternBytes = size_t{1} << 20;
constexpr int kMaxGroupDepth = 200;
constexpr int64_t kMaxRepetitions = 255;  // PostgreSQL's.
constexpr char32_t kAsciiSize = 128;

constexpr Text kBadBrackets = "brackets [] not balanced";
constexpr Text kBadCount = "invalid repetition count(s)";
constexpr Text kBadEscape = "invalid escape \\ sequence";
constexpr Text kBadOption = "invalid embedded option";
constexpr Text kBadParentheses = "parentheses () not balanced";
constexpr Text kBadQuantifier = "quantifier operand invalid";
constexpr Text kBadRange = "invalid character range";

[[noreturn]] void ThrowInvalid(Text fault) {
  throw SqlError(SqlState::kInvalidRegularExpression,
                 fmt::format("invalid regular expression: {}", fault));
}

[[noreturn]] void ThrowUnsupported(Text feature) {
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("{} is not supported in a regular expression", feature));
}

class CharacterSet {
 public:
  static CharacterSet Named(Text name) {
    using namespace std::string_view_literals;
    // Each pair of characters is a range.
    static constexpr std::pair<Text, Text> kClasses[] = {
        {"alnum", "09AZaz"},
        {"alpha", "AZaz"},
        {"ascii", "\0\x7f"sv},
        {"blank", "\t\t  "},
        {"cntrl", "\0\x1f\x7f\x7f"sv},
        {"digit", "09"},
        {"graph", "!~"},
        {"lower", "az"},
        {"print", " ~"},
        {"punct", "!/:@[`{~"},
        {"space", "\t\r  "},
        {"upper", "AZ"},
        {"word", "09AZ__az"},
        {"xdigit", "09AFaf"},
    };
    const auto* found = std::ranges::find(kClasses, name, &std::pair<Text, Text>::first);
    if (found == std::end(kClasses)) ThrowInvalid("invalid character class");
    CharacterSet set;
    for (Text ranges = found->second; !ranges.empty(); ranges.remove_prefix(2))
      set.Add(ranges[0], ranges[1]);
    return set;
  }

  void Add(char32_t first, char32_t last) {
    for (; first <= last && first < kAsciiSize; ++first) ascii_.set(first);
    last = std::min(last, kMaxCodePoint);
    if (first <= last) other_ranges_.emplace_back(first, last);
  }

  void Add(const CharacterSet& other) {
    ascii_ |= other.ascii_;
    for (const auto& [first, last] : other.other_ranges_) Add(first, last);
  }

  void AddOtherCases() {
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      const char upper = ToAsciiUpper(letter);
      if (ascii_[letter] || ascii_[upper]) ascii_.set(letter).set(upper);
    }
  }

  void Invert() {
    ascii_.flip();
    auto excluded = std::exchange(other_ranges_, {});
    std::ranges::sort(excluded);
    char32_t next = kAsciiSize;
    for (const auto& [first, last] : excluded) {
      Add(next, first - 1);
      next = std::max<char32_t>(next, last + 1);
    }
    Add(next, kMaxCodePoint);
  }

  bool HasOnlyWordCharacters() const {
    return other_ranges_.empty() && (ascii_ & ~Named("word").ascii_).none();
  }

  std::string ToRe2() const {
    std::string ranges;
    const auto write = [&](uint32_t first, uint32_t last) {
      ranges += fmt::format("\\x{{{:x}}}-\\x{{{:x}}}", first, last);
    };
    for (char32_t code = 0; code < kAsciiSize; ++code) {
      if (!ascii_[code]) continue;
      const char32_t first = code;
      while (code + 1 < kAsciiSize && ascii_[code + 1]) ++code;
      write(first, code);
    }
    for (const auto& [first, last] : other_ranges_) write(first, last);
    return ranges.empty() ? "[^\\x00-\\x{10ffff}]" : "[" + ranges + "]";
  }

 private:
  std::bitset<kAsciiSize> ascii_;
  std::vector<std::pair<char32_t, char32_t>> other_ranges_;
};

enum class Preference : uint8_t { kNone, kLongest, kShortest };
enum class WordEdge : uint8_t { kNone, kStart, kEnd };

// A translated part of a pattern. RE2 has only \b for both edges of a word, which does for \m where
// a word character must follow, and for \M where one must come before.
struct Fragment {
  std::string text;
  Preference preference = Preference::kNone;
  bool is_constraint = false;
  WordEdge edge = WordEdge::kNone;
  bool can_be_empty = true;
  bool starts_in_word = true;  // These two are of matches that are not empty.
  bool ends_in_word = true;
};

Fragment Constraint(Text text, WordEdge edge = WordEdge::kNone) {
  return {.text = std::string(text), .is_constraint = true, .edge = edge};
}

Fragment Concatenate(const std::vector<Fragment>& pieces) {
  Fragment whole;
  bool awaits_word = false;
  bool edges_hold = true;
  for (const Fragment& piece : pieces) {
    if (piece.edge == WordEdge::kEnd) edges_hold &= !whole.can_be_empty && whole.ends_in_word;
    if (awaits_word) edges_hold &= piece.starts_in_word;
    awaits_word = piece.edge == WordEdge::kStart || (awaits_word && piece.can_be_empty);

    whole.text += piece.text;
    if (whole.preference == Preference::kNone) whole.preference = piece.preference;
    if (whole.can_be_empty) whole.starts_in_word &= piece.starts_in_word;
    whole.ends_in_word = piece.ends_in_word && (whole.ends_in_word || !piece.can_be_empty);
    whole.can_be_empty &= piece.can_be_empty;
  }
  if (awaits_word || !edges_hold)
    ThrowUnsupported("\\m or \\M without a word character on its inner side");
  return whole;
}

struct Quantifier {
  int64_t least = 0;
  std::optional<int64_t> most;
  Preference preference = Preference::kLongest;
};

Fragment Repeat(Fragment atom, const Quantifier& quantifier) {
  const bool is_lazy = quantifier.preference == Preference::kShortest;
  // {1,1}? asks for the shortest match of what is inside it.
  const bool turns_lazy =
      is_lazy && quantifier.least == quantifier.most && atom.preference == Preference::kLongest;
  atom.text =
      fmt::format("(?{}:{}){{{},{}}}{}", turns_lazy ? "U" : "", atom.text, quantifier.least,
                  quantifier.most ? std::to_string(*quantifier.most) : "", is_lazy ? "?" : "");
  if (quantifier.preference != Preference::kNone) atom.preference = quantifier.preference;
  atom.can_be_empty |= quantifier.least == 0;
  return atom;
}

class Translator {
 public:
  Translator(Text pattern, Text flags) : scanner_(pattern) {
    for (const char flag : flags) SetOption(flag);
  }

  TranslatedRegex Translate() {
    if (!is_literal_) ReadPrefixes();
    const Fragment whole = is_literal_ ? ReadLiteral() : ReadAlternatives(0);
    if (!scanner_.done()) ThrowInvalid(kBadParentheses);
    return {whole.text, whole.preference == Preference::kShortest, can_split_character_};
  }

 private:
  void SetOption(char letter) {
    if (kRegexFlags.find(letter) == Text::npos) ThrowInvalid(kBadOption);
    if (letter == 'b' || letter == 'e') ThrowUnsupported(fmt::format("option \"{}\"", letter));
    if (letter == 'c' || letter == 'i') ignores_case_ = letter == 'i';
    if (letter == 't' || letter == 'x') is_expanded_ = letter == 'x';
    if (letter == 'q') is_literal_ = true;
    if (Text("mnpsw").find(letter) == Text::npos) return;
    stops_at_newline_ = letter != 's' && letter != 'w';
    anchors_at_newline_ = letter != 's' && letter != 'p';
  }

  bool Take(Text expected) {
    if (!scanner_.rest().starts_with(expected)) return false;
    scanner_.Skip(expected.size());
    return true;
  }

  char32_t TakeCodePoint() {
    Text rest = scanner_.rest();
    const Text character = TakeCharacter(rest);
    scanner_.Skip(character.size());
    return FirstCodePoint(character);
  }

  void ReadPrefixes() {
    if (Take("***=")) return SetOption('q');
    Take("***:");
    if (!IsLetter(scanner_.Peek(2)) || !Take("(?")) return;
    for (const char letter : scanner_.TakeWhile(IsLetter)) SetOption(letter);
    if (!scanner_.Take(')')) ThrowInvalid(kBadOption);
  }

  void SkipComments() {
    while (true) {
      if (is_expanded_) scanner_.TakeWhile(IsSpace);
      const bool to_line_end = is_expanded_ && scanner_.Take('#');
      if (!to_line_end && !Take("(?#")) return;
      const char end = to_line_end ? '\n' : ')';
      scanner_.TakeWhile([&](char character) { return character != end; });
      scanner_.Take(end);
    }
  }

  Fragment OneOf(CharacterSet set, bool is_inverted = false) const {
    if (ignores_case_) set.AddOtherCases();
    if (is_inverted && stops_at_newline_) set.Add('\n', '\n');
    if (is_inverted) set.Invert();
    const bool in_word = set.HasOnlyWordCharacters();
    return {.text = set.ToRe2(),
            .can_be_empty = false,
            .starts_in_word = in_word,
            .ends_in_word = in_word};
  }

  Fragment Character(char32_t code_point) const {
    CharacterSet set;
    set.Add(code_point, code_point);
    return OneOf(std::move(set));
  }

  Fragment ReadLiteral() {
    Fragment whole;
    while (!scanner_.done()) whole.text += Character(TakeCodePoint()).text;
    return whole;
  }

  Fragment ReadAlternatives(int depth) {
    if (depth > kMaxGroupDepth) ThrowRegexTooComplex();
    Fragment whole = ReadBranch(depth);
    while (scanner_.Take('|')) {
      const Fragment branch = ReadBranch(depth);
      whole.text += '|' + branch.text;
      whole.preference = Preference::kLongest;
      whole.can_be_empty |= branch.can_be_empty;
      whole.starts_in_word &= branch.starts_in_word;
      whole.ends_in_word &= branch.ends_in_word;
    }
    return whole;
  }

  Fragment ReadBranch(int depth) {
    std::vector<Fragment> pieces;
    for (SkipComments(); !scanner_.done() && scanner_.Peek() != '|' && scanner_.Peek() != ')';
         SkipComments()) {
      if (ReadQuantifier()) ThrowInvalid(kBadQuantifier);
      Fragment atom = ReadAtom(depth);
      SkipComments();
      const auto quantifier = atom.is_constraint ? std::nullopt : ReadQuantifier();
      pieces.push_back(quantifier ? Repeat(std::move(atom), *quantifier) : std::move(atom));
    }
    return Concatenate(pieces);
  }

  std::optional<Quantifier> ReadQuantifier() {
    Quantifier quantifier;
    if (scanner_.Take('+')) {
      quantifier.least = 1;
    } else if (scanner_.Take('?')) {
      quantifier.most = 1;
    } else if (IsDigit(scanner_.Peek(1)) && scanner_.Take('{')) {
      quantifier = ReadBounds();
    } else if (!scanner_.Take('*')) {
      return std::nullopt;
    }
    if (scanner_.Take('?') && quantifier.preference != Preference::kNone)
      quantifier.preference = Preference::kShortest;
    return quantifier;
  }

  int64_t ReadCount() {
    const std::optional<int64_t> count = DigitsValue(scanner_.TakeDigits());
    if (!count || *count > kMaxRepetitions) ThrowInvalid(kBadCount);
    return *count;
  }

  Quantifier ReadBounds() {
    Quantifier bounds = {.least = ReadCount()};
    if (!scanner_.Take(',')) {
      bounds.most = bounds.least;
      bounds.preference = Preference::kNone;
    } else if (IsDigit(scanner_.Peek())) {
      bounds.most = ReadCount();
    }
    if (scanner_.done()) ThrowInvalid("braces {} not balanced");
    if (!scanner_.Take('}') || bounds.most.value_or(bounds.least) < bounds.least)
      ThrowInvalid(kBadCount);
    return bounds;
  }

  Fragment ReadAtom(int depth) {
    if (scanner_.Take('(')) return ReadGroup(depth + 1);
    if (scanner_.Take('.')) return OneOf({}, /*is_inverted=*/true);
    if (scanner_.Take('^')) return Constraint(anchors_at_newline_ ? "(?m:^)" : "\\A");
    if (scanner_.Take('$')) return Constraint(anchors_at_newline_ ? "(?m:$)" : "\\z");
    if (Take("\\A")) return Constraint("\\A");
    if (Take("\\Z")) return Constraint("\\z");
    if (Take("\\m") || Take("[[:<:]]")) return Constraint("\\b", WordEdge::kStart);
    if (Take("\\M") || Take("[[:>:]]")) return Constraint("\\b", WordEdge::kEnd);
    if (Take("\\y")) return Constraint("\\b");
    if (Take("\\Y")) {
      can_split_character_ = true;
      return Constraint("\\B");
    }
    if (scanner_.Take('[')) return ReadBrackets();
    if (const std::optional<CharacterSet> set = ReadClassEscape()) return OneOf(*set);
    return Character(scanner_.Take('\\') ? ReadEscapedCharacter() : TakeCodePoint());
  }

  Fragment ReadGroup(int depth) {
    if (Take("?=") || Take("?!") || Take("?<=") || Take("?<!")) ThrowUnsupported("look-around");
    const bool captures = !Take("?:");
    if (captures) ++group_count_;
    Fragment group = ReadAlternatives(depth);
    if (!scanner_.Take(')')) ThrowInvalid(kBadParentheses);
    group.text = (captures ? "(" : "(?:") + group.text + ")";
    return group;
  }

  std::optional<CharacterSet> ReadClassEscape() {
    if (scanner_.Peek() != '\\') return std::nullopt;
    const char letter = scanner_.Peek(1);
    for (const Text name : {"digit", "space", "word"}) {
      if (ToAsciiLower(letter) != name[0]) continue;
      scanner_.Skip(2);
      CharacterSet set = CharacterSet::Named(name);
      if (letter != name[0]) set.Invert();
      return set;
    }
    return std::nullopt;
  }

  char32_t ReadCode(int base, size_t least_digits, size_t most_digits) {
    const Text digits = scanner_.rest().substr(0, most_digits);
    uint32_t code = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, base);
    const auto count = static_cast<size_t>(end - digits.begin());
    if (error != std::errc() || count < least_digits) ThrowInvalid(kBadEscape);
    scanner_.Skip(count);
    return code;
  }

  // Several digits that number no group are a code in octal.
  char32_t ReadNumberedEscape() {
    const Text digits = TextScanner(scanner_.rest()).TakeDigits();
    const bool names_group = DigitsValue(digits).value_or(group_count_ + 1) <= group_count_;
    if (digits[0] != '0' && names_group) ThrowUnsupported("a back-reference");
    if (digits[0] != '0' && digits.size() == 1) ThrowInvalid("invalid backreference number");
    return ReadCode(8, 1, digits[0] <= '3' ? 3 : 2);
  }

  // After the backslash.
  char32_t ReadEscapedCharacter() {
    constexpr Text kLetters = "abBefnrtv";
    constexpr Text kMeanings = "\a\b\\\x1b\f\n\r\t\v";
    if (scanner_.done()) ThrowInvalid(kBadEscape);
    if (IsDigit(scanner_.Peek())) return ReadNumberedEscape();
    if (!IsLetter(scanner_.Peek())) return TakeCodePoint();
    if (scanner_.Take('u')) return ReadCode(16, 4, 4);
    if (scanner_.Take('U')) return ReadCode(16, 8, 8);
    if (scanner_.Take('x')) return ReadCode(16, 1, Text::npos);
    if (scanner_.Peek(1) != '\0' && scanner_.Take('c')) return TakeCodePoint() & 0x1f;
    const size_t index = kLetters.find(scanner_.Peek());
    if (index == Text::npos) ThrowInvalid(kBadEscape);
    scanner_.Skip(1);
    return kMeanings[index];
  }

  Text ReadName(Text closer) {
    const size_t size = scanner_.rest().find(closer);
    if (size == Text::npos) ThrowInvalid(kBadBrackets);
    const Text name = scanner_.rest().substr(0, size);
    scanner_.Skip(size + closer.size());
    return name;
  }

  std::optional<CharacterSet> ReadClass() {
    return Take("[:") ? CharacterSet::Named(ReadName(":]")) : ReadClassEscape();
  }

  char32_t ReadBracketedCharacter() {
    if (scanner_.done()) ThrowInvalid(kBadBrackets);
    if (scanner_.Take('\\')) return ReadEscapedCharacter();
    const bool is_element = Take("[.");
    if (!is_element && !Take("[=")) return TakeCodePoint();
    Text name = ReadName(is_element ? ".]" : "=]");
    const Text character = TakeCharacter(name);
    if (character.empty()) ThrowInvalid("invalid collating element");
    if (!name.empty()) ThrowUnsupported("a named collating element");
    return FirstCodePoint(character);
  }

  bool TakeRangeMark() { return scanner_.Peek(1) != ']' && scanner_.Take('-'); }

  void ReadRange(CharacterSet& set) {
    const char32_t first = ReadBracketedCharacter();
    if (!TakeRangeMark()) return set.Add(first, first);
    if (ReadClass()) ThrowInvalid(kBadRange);
    const char32_t last = ReadBracketedCharacter();
    if (last < first) ThrowInvalid(kBadRange);
    set.Add(first, last);
  }

  // A ] that comes first stands for itself.
  Fragment ReadBrackets() {
    const bool is_inverted = scanner_.Take('^');
    CharacterSet set;
    do {
      if (const std::optional<CharacterSet> members = ReadClass()) {
        set.Add(*members);
      } else {
        ReadRange(set);
      }
      if (TakeRangeMark()) ThrowInvalid(kBadRange);
    } while (!scanner_.Take(']'));
    return OneOf(std::move(set), is_inverted);
  }

  TextScanner scanner_;
  bool ignores_case_ = false;
  bool is_expanded_ = false;
  bool is_literal_ = false;
  bool stops_at_newline_ = false;
  bool anchors_at_newline_ = false;
  bool can_split_character_ = false;
  int64_t group_count_ = 0;
};

}  // namespace

TranslatedRegex TranslateRegex(std::string_view pattern, std::string_view flags) {
  if (pattern.size() > kMaxPatternBytes) ThrowRegexTooComplex();
  return Translator(pattern, flags).Translate();
}

void ThrowRegexTooComplex() { ThrowInvalid("regular expression is too complex"); }

}  // namespace freshet
