#include "sql/functions/java_regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include <algorithm>
#include <string>
#include <utility>

#include "sql/functions/characters.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;

constexpr int kMaxClassDepth = 32;
constexpr size_t kMaxStackBytes = size_t{8} << 20;

// What Java has for \p{NAME}, as the inside of a class.
constexpr std::pair<Text, Text> kNamedClasses[] = {
    {"Lower", "[:lower:]"},   {"Upper", "[:upper:]"},       {"ASCII", "[:ascii:]"},
    {"Alpha", "[:alpha:]"},   {"Digit", "[:digit:]"},       {"Alnum", "[:alnum:]"},
    {"Punct", "[:punct:]"},   {"Graph", "[:graph:]"},       {"Print", "[:print:]"},
    {"Blank", "[:blank:]"},   {"Cntrl", "[:cntrl:]"},       {"XDigit", "[:xdigit:]"},
    {"Space", "[:space:]"},   {"javaLowerCase", "\\p{Ll}"}, {"javaUpperCase", "\\p{Lu}"},
    {"javaLetter", "\\p{L}"}, {"IsLetter", "\\p{L}"},       {"javaDigit", "\\p{Nd}"},
    {"IsDigit", "\\p{Nd}"},   {"IsPunctuation", "\\p{P}"},  {"javaWhitespace", "\\s"}};

[[noreturn]] void ThrowUnsupported(Text what) {
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("regular expression is not supported: {}", what));
}

// Rewrites the few things that PCRE2 spells differently, and copies the rest.
class Translator {
 public:
  explicit Translator(Text pattern) : in_(pattern) {}

  std::string Run() {
    std::string out;
    while (!in_.done()) {
      if (in_.Take('[')) {
        out += TakeClass(0);
      } else if (in_.Take('\\')) {
        out += TakeEscape(/*in_class=*/false);
      } else if (in_.rest().starts_with("(?")) {
        out += TakeFlags();
      } else {
        out += Take(1);
      }
    }
    return out;
  }

  bool has_unicode_classes() const { return has_unicode_classes_; }

 private:
  Text Take(size_t count) {
    const Text taken = in_.rest().substr(0, count);
    in_.Skip(taken.size());
    return taken;
  }

  Text TakeThrough(Text end) {
    const size_t at = in_.rest().find(end);
    return Take(at == Text::npos ? at : at + end.size());
  }

  std::string TakeFlags() {
    std::string out(Take(2));
    const Text flags = in_.TakeWhile([](char next) { return IsLetter(next) || next == '-'; });
    for (const char flag : flags) {
      if (flag == 'U') has_unicode_classes_ = true;
      if (flag != 'U' && flag != 'u' && flag != 'd') out += flag;
    }
    return out;
  }

  std::optional<char32_t> TakeCodeUnit() {
    const Text digits = Take(4);
    uint32_t unit = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr;
    return end - digits.data() == 4 ? std::optional<char32_t>(unit) : std::nullopt;
  }

  std::string TakeCodePoint() {
    std::optional<char32_t> character = TakeCodeUnit();
    if (!character) return "\\u";
    if ((*character & 0xfc00) == 0xd800 && in_.rest().starts_with("\\u")) {
      in_.Skip(2);
      character = 0x10000 + ((*character & 0x3ff) << 10 | (TakeCodeUnit().value_or(0) & 0x3ff));
    }
    return fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(*character));
  }

  std::string TakeProperty(bool is_negated, bool in_class) {
    Text name = TakeThrough("}");
    if (name.ends_with('}')) name.remove_suffix(1);
    const auto* named = std::ranges::find(kNamedClasses, name, &std::pair<Text, Text>::first);
    if (named == std::end(kNamedClasses)) {
      if (name.starts_with("Is")) name.remove_prefix(2);
      return fmt::format("\\{}{{{}}}", is_negated ? 'P' : 'p', name);
    }
    std::string inside(named->second);
    if (is_negated && inside[0] == '[') inside.insert(2, "^");
    if (is_negated && inside[0] == '\\') inside[1] = inside[1] == 'p' ? 'P' : 'S';
    return in_class ? inside : "[" + inside + "]";
  }

  std::string TakeEscape(bool in_class) {
    if (in_.Take('u')) return TakeCodePoint();
    if (in_.Peek() == 'Q') return "\\" + std::string(TakeThrough("\\E"));
    if (ToLower(in_.Peek()) == 'p' && in_.Peek(1) == '{')
      return TakeProperty(Take(2)[0] == 'P', in_class);
    return "\\" + std::string(Take(1));
  }

  // Up to && or the end of the class: its own characters, or those of the classes inside it.
  std::string TakeUnion(int depth, bool is_first) {
    std::string own;
    std::string nested;
    if (is_first && in_.Take(']')) own = "\\]";
    while (!in_.done() && in_.Peek() != ']' && !in_.rest().starts_with("&&")) {
      if (in_.Take('[')) {
        nested += "|" + TakeClass(depth + 1);
      } else if (in_.Take('\\')) {
        own += TakeEscape(/*in_class=*/true);
        // After a set of characters, Java takes a hyphen as itself.
        if (EndsWithSet(own) && in_.Take('-')) own += "\\-";
      } else {
        if (Text("^:.=").find(in_.Peek()) != Text::npos) own += '\\';
        own += Take(1);
      }
    }
    if (nested.empty()) return "[" + own + "]";
    return own.empty() ? "(?:" + nested.substr(1) + ")" : "(?:[" + own + "]" + nested + ")";
  }

  static bool EndsWithSet(Text own) {
    if (own.ends_with(":]")) return true;
    const Text escape = own.substr(own.rfind('\\') + 1);
    return !escape.empty() && Text("dDsSwWhHvVpP").find(escape[0]) != Text::npos;
  }

  // After its bracket. An intersection is a look-ahead for each part but the last.
  std::string TakeClass(int depth) {
    if (depth > kMaxClassDepth) ThrowUnsupported("its classes nest too deeply");
    const bool is_negated = in_.Take('^');
    std::string ahead;
    std::string last = TakeUnion(depth, /*is_first=*/true);
    while (in_.rest().starts_with("&&")) {
      in_.Skip(2);
      ahead += "(?=" + std::exchange(last, TakeUnion(depth, /*is_first=*/false)) + ")";
    }
    if (!in_.Take(']')) return "[";
    if (ahead.empty() && last[0] == '[') return is_negated ? "[^" + last.substr(1) : last;
    return is_negated ? "(?:(?!" + ahead + last + ")(?s:.))" : "(?:" + ahead + last + ")";
  }

  TextScanner in_;
  bool has_unicode_classes_ = false;
};

template <auto kFree>
struct Freeing {
  void operator()(auto* object) const { kFree(object); }
};

// The limits of this thread's searches.
pcre2_match_context* MatchContext() {
  struct Limits {
    Limits() {
      pcre2_set_match_limit(context.get(), kMaxRegexSteps);
      pcre2_set_heap_limit(context.get(), kMaxStackBytes >> 10);
      pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
    }

    std::unique_ptr<pcre2_jit_stack, Freeing<pcre2_jit_stack_free>> stack{
        pcre2_jit_stack_create(32 << 10, kMaxStackBytes, nullptr)};
    std::unique_ptr<pcre2_match_context, Freeing<pcre2_match_context_free>> context{
        pcre2_match_context_create(nullptr)};
  };
  thread_local const Limits limits;
  return limits.context.get();
}

std::string MessageOf(int error) {
  PCRE2_UCHAR message[256] = {};
  pcre2_get_error_message(error, message, sizeof message);
  return reinterpret_cast<const char*>(message);
}

bool IsRightInJava(int error) {
  constexpr int kErrors[] = {PCRE2_ERROR_LOOKBEHIND_NOT_FIXED_LENGTH,
                             PCRE2_ERROR_LOOKBEHIND_TOO_COMPLICATED,
                             PCRE2_ERROR_UNKNOWN_UNICODE_PROPERTY,
                             PCRE2_ERROR_QUANTIFIER_TOO_BIG,
                             PCRE2_ERROR_PATTERN_TOO_LARGE,
                             PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP,
                             PCRE2_ERROR_UNICODE_DISALLOWED_CODE_POINT};
  return std::ranges::count(kErrors, error) > 0;
}

}  // namespace

struct JavaRegex::Impl {
  bool Search(size_t start) {
    const int outcome =
        pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), start,
                    PCRE2_NO_UTF_CHECK, match.get(), MatchContext());
    if (outcome >= PCRE2_ERROR_NOMATCH) return outcome >= 0;
    throw SqlError(SqlState::kProgramLimitExceeded,
                   "could not match the regular expression: " + MessageOf(outcome));
  }

  std::unique_ptr<pcre2_code, Freeing<pcre2_code_free>> code;
  std::unique_ptr<pcre2_match_data, Freeing<pcre2_match_data_free>> match;
  Text text;
};

JavaRegex::JavaRegex(Text pattern) : impl_(std::make_unique<Impl>()) {
  Translator translator(pattern);
  const std::string source = "(*ANYCRLF)" + translator.Run();
  const uint32_t options =
      PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | (translator.has_unicode_classes() ? PCRE2_UCP : 0);
  int error = 0;
  PCRE2_SIZE offset = 0;
  impl_->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                                  options, &error, &offset, nullptr));
  if (impl_->code == nullptr) {
    if (IsRightInJava(error)) ThrowUnsupported(MessageOf(error));
    return;
  }
  pcre2_jit_compile(impl_->code.get(), PCRE2_JIT_COMPLETE);  // If this fails, it is interpreted.
  impl_->match.reset(pcre2_match_data_create_from_pattern(impl_->code.get(), nullptr));
}

JavaRegex::~JavaRegex() = default;

bool JavaRegex::is_valid() const { return impl_->code != nullptr; }

size_t JavaRegex::group_count() const { return pcre2_get_ovector_count(impl_->match.get()) - 1; }

bool JavaRegex::Find(Text text) const {
  impl_->text = text.data() == nullptr ? "" : text;
  return impl_->Search(0);
}

bool JavaRegex::FindNext() const {
  const Text latest = Match();
  Text rest = impl_->text.substr(latest.data() + latest.size() - impl_->text.data());
  if (latest.empty() && TakeCharacter(rest).empty()) return false;
  return impl_->Search(impl_->text.size() - rest.size());
}

std::optional<Text> JavaRegex::Group(size_t number) const {
  if (number > group_count()) return std::nullopt;
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(impl_->match.get()) + 2 * number;
  if (bounds[0] == PCRE2_UNSET) return std::nullopt;
  return impl_->text.substr(bounds[0], bounds[1] - bounds[0]);
}

Text JavaRegex::Match() const { return Group(0).value_or(""); }

}  // namespace freshet
