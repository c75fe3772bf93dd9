// The operators and functions that take a regular expression, and SIMILAR TO, which becomes one.

#include <fmt/core.h>

#include "sql/functions/characters.h"
#include "sql/functions/errors.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/regex.h"
#include "sql/functions/regex_syntax.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;

// The last argument of a function, split into "g" and the rest.
struct Flags {
  explicit Flags(Text text) {
    while (!text.empty()) {
      const Text flag = TakeCharacter(text);
      if (flag == "g") {
        is_global = true;
      } else if (kRegexFlags.find(flag) != Text::npos) {
        options += flag;
      } else {
        throw SqlError(SqlState::kInvalidParameterValue,
                       fmt::format("invalid regular expression option: \"{}\"", flag));
      }
    }
  }

  bool is_global = false;
  std::string options;
};

const Regex& RegexWithoutGlobal(Text function, Text pattern, Text flag_letters) {
  const Flags flags(flag_letters);
  if (flags.is_global) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("{}() does not support the \"global\" option", function));
  }
  return Regex::Of(pattern, flags.options);
}

void CheckParameter(Text name, int32_t value, bool is_valid) {
  if (is_valid) return;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("invalid value for parameter \"{}\": {}", name, value));
}

// Goes through the matches in a text, which do not overlap, from the character `start` on.
class MatchCursor {
 public:
  MatchCursor(const Regex& regex, Text text, int32_t start = 1) : regex_(regex), text_(text) {
    CheckParameter("start", start, start > 0);
    for (; start > 1 && next_ <= text.size(); --start) SkipCharacter();
  }

  bool Next() {
    if (!regex_.Find(text_, next_)) return false;
    next_ = end();
    if (regex_.Match().empty()) SkipCharacter();
    return true;
  }

  bool Advance(int32_t count) {
    while (count > 0 && Next()) --count;
    return count == 0;
  }

  // Of the latest match, in bytes.
  size_t start() const { return text_.empty() ? 0 : regex_.Match().data() - text_.data(); }
  size_t end() const { return start() + regex_.Match().size(); }

 private:
  void SkipCharacter() {
    ++next_;
    while (next_ < text_.size() && IsContinuationByte(text_[next_])) ++next_;
  }

  const Regex& regex_;
  Text text_;
  size_t next_ = 0;
};

template <bool kIgnoreCase, bool kWanted>
bool Test(Text text, Text pattern) {
  return Regex::Of(pattern, kIgnoreCase ? "i" : "").Matches(text) == kWanted;
}

bool Like(Text text, Text pattern, Text flags) {
  return RegexWithoutGlobal("regexp_like", pattern, flags).Matches(text);
}

int32_t Count(Text text, Text pattern, int32_t start, Text flags) {
  MatchCursor matches(RegexWithoutGlobal("regexp_count", pattern, flags), text, start);
  int32_t count = 0;
  while (matches.Next()) ++count;
  return count;
}

// In a pattern without groups, the whole match counts as the first.
std::optional<Text> FindGroup(const Regex& regex, Text text, int32_t start, int32_t occurrence,
                              int32_t group) {
  MatchCursor matches(regex, text, start);
  CheckParameter("n", occurrence, occurrence > 0);
  CheckParameter("subexpr", group, group >= 0);
  if (!matches.Advance(occurrence)) return std::nullopt;
  return regex.Group(group == 1 && regex.group_count() == 0 ? 0 : group);
}

std::optional<Text> Substring(Text text, Text pattern) {
  return FindGroup(Regex::Of(pattern, ""), text, 1, 1, 1);
}

std::optional<Text> Substr(Text text, Text pattern, int32_t start, int32_t occurrence, Text flags,
                           int32_t group) {
  const Regex& regex = RegexWithoutGlobal("regexp_substr", pattern, flags);
  return FindGroup(regex, text, start, occurrence, group);
}

int32_t Instr(Text text, Text pattern, int32_t start, int32_t occurrence, int32_t wants_end,
              Text flags, int32_t group) {
  CheckParameter("endoption", wants_end, wants_end == 0 || wants_end == 1);
  const Regex& regex = RegexWithoutGlobal("regexp_instr", pattern, flags);
  const std::optional<Text> found = FindGroup(regex, text, start, occurrence, group);
  if (!found) return 0;
  if (text.empty()) return 1;
  const Text before(text.begin(), wants_end == 1 ? found->end() : found->begin());
  return static_cast<int32_t>(CountCharacters(before)) + 1;
}

// \1 to \9 are groups, \& is the match, and \\ is a backslash. Any other backslash stays.
void AppendReplacement(const Regex& regex, Text replacement, std::string& out) {
  TextScanner scanner(replacement);
  while (!scanner.done()) {
    out += scanner.TakeWhile([](char character) { return character != '\\'; });
    if (!scanner.Take('\\')) break;
    if (const char digit = scanner.Peek(); digit != '0' && IsDigit(digit)) {
      scanner.Skip(1);
      out += regex.Group(digit - '0').value_or("");
    } else if (scanner.Take('&')) {
      out += regex.Match();
    } else {
      scanner.Take('\\');
      out += '\\';
    }
    CheckResultSize(out.size());
  }
}

// An occurrence of 0 is all of them.
Text ReplaceFrom(Text text, Text pattern, Text replacement, int32_t start, int32_t occurrence,
                 Text flags, Arena& arena) {
  CheckParameter("n", occurrence, occurrence >= 0);
  const Regex& regex = Regex::Of(pattern, Flags(flags).options);
  MatchCursor matches(regex, text, start);
  if (!matches.Advance(std::max(occurrence, 1))) return text;
  std::string& result = ResultBuffer();
  size_t copied = 0;
  do {
    result += text.substr(copied, matches.start() - copied);
    AppendReplacement(regex, replacement, result);
    CheckResultSize(result.size());
    copied = matches.end();
  } while (occurrence == 0 && matches.Next());
  result += text.substr(copied);
  return KeepResult(result, arena);
}

Text Replace(Text text, Text pattern, Text replacement, Text flags, Arena& arena) {
  return ReplaceFrom(text, pattern, replacement, 1, Flags(flags).is_global ? 0 : 1, flags, arena);
}

// Of the latest match: its groups, or else itself.
Array GroupsOf(const Regex& regex, CellListBuilder& cells, Arena& arena) {
  if (regex.group_count() == 0) cells.Add(regex.Match());
  for (size_t group = 1; group <= regex.group_count(); ++group) cells.Add(regex.Group(group));
  return MakeArray(cells, arena);
}

std::optional<ArrayOf<Text>> FirstMatch(Text text, Text pattern, Text flags, Arena& arena,
                                        Cells& groups) {
  const Regex& regex = RegexWithoutGlobal("regexp_match", pattern, flags);
  if (!regex.Find(text, 0)) return std::nullopt;
  return GroupsOf(regex, groups, arena);
}

SetOf<ArrayOf<Text>> AllMatches(Text text, Text pattern, Text flag_letters, Arena& arena,
                                Cells& groups, Cells& rows) {
  const Flags flags(flag_letters);
  const Regex& regex = Regex::Of(pattern, flags.options);
  for (MatchCursor matches(regex, text); matches.Next();) {
    rows.AddValue(GroupsOf(regex, groups, arena));
    if (!flags.is_global) break;
  }
  return MakeArray(rows, arena);
}

// An empty match splits nothing at either end of the text, or right after another match.
template <typename List>
List Split(Text text, Text pattern, Text flags, Arena& arena, const KernelCall& call,
           Cells& fields) {
  size_t field_start = 0;
  MatchCursor matches(RegexWithoutGlobal(call.function->name, pattern, flags), text);
  while (matches.Next() && matches.start() < text.size()) {
    if (matches.end() == field_start) continue;
    fields.Add(text.substr(field_start, matches.start() - field_start));
    field_start = matches.end();
  }
  fields.Add(text.substr(field_start));
  return MakeArray(fields, arena);
}

// Writes the regular expression for a pattern of SIMILAR TO. Escaped double quotes mark the part
// that substring gives, before which as little as possible is matched.
class SimilarPattern {
 public:
  explicit SimilarPattern(std::string& out) : out_(out) {}

  void Translate(Text pattern, Text escape) {
    out_ += "^(?:";
    while (!pattern.empty()) {
      const Text character = TakeCharacter(pattern);
      if (character == escape) {
        if (!pattern.empty()) AddEscaped(TakeCharacter(pattern));
      } else if (bracket_depth_ > 0) {
        AddBracketed(character);
      } else {
        AddPlain(character);
      }
    }
    out_ += ")$";
  }

 private:
  void AddEscaped(Text character) {
    if (character != "\"" || bracket_depth_ > 0) {
      out_.append("\\").append(character);
      has_member_ = true;
    } else if (++quotes_ <= 2) {
      out_ += quotes_ == 1 ? "){1,1}?(" : "){1,1}(?:";
    } else {
      throw SqlError(
          SqlState::kInvalidUseOfEscapeCharacter,
          "SQL regular expression may not contain more than two escape-double-quote separators");
    }
  }

  void AddBracketed(Text character) {
    const bool negates = character == "^" && out_.back() == '[';
    if (character == "]" && has_member_) --bracket_depth_;
    if (character == "[") ++bracket_depth_;
    has_member_ |= !negates;
    if (character == "\\") out_ += '\\';
    out_ += character;
  }

  void AddPlain(Text character) {
    if (character == "[") {
      bracket_depth_ = 1;
      has_member_ = false;
    }
    if (Text("\\.^$").find(character) != Text::npos) out_ += '\\';
    if (character == "%" || character == "_") {
      out_ += character == "%" ? ".*" : ".";
    } else {
      out_ += character == "(" ? "(?:" : character;
    }
  }

  std::string& out_;
  int quotes_ = 0;
  int bracket_depth_ = 0;
  bool has_member_ = false;  // Of the open brackets. Until then, ] stands for itself.
};

Text SimilarToRegex(Text pattern, Text escape, Arena& arena) {
  if (CountCharacters(escape) > 1) ThrowLongEscape();
  std::string& regex = ResultBuffer();
  SimilarPattern(regex).Translate(pattern, escape);
  return KeepResult(regex, arena);
}

std::optional<Text> SubstringSimilar(Text text, Text pattern, Text escape, Arena& arena) {
  return Substring(text, SimilarToRegex(pattern, escape, arena));
}

}  // namespace

void RegisterRegexFunctions(FunctionRegistry& registry) {
  for (const TypeId text : {TypeId::kText, TypeId::kChar}) {
    registry.AddAs<Test<false, true>>("~", {text, TypeId::kText}, TypeId::kBool);
    registry.AddAs<Test<false, false>>("!~", {text, TypeId::kText}, TypeId::kBool);
    registry.AddAs<Test<true, true>>("~*", {text, TypeId::kText}, TypeId::kBool);
    registry.AddAs<Test<true, false>>("!~*", {text, TypeId::kText}, TypeId::kBool);
  }
  registry.Add<Like>("regexp_like").Defaults({""});
  registry.Add<Count>("regexp_count").Defaults({"1", ""});
  registry.Add<Instr>("regexp_instr").Defaults({"1", "1", "0", "", "0"});
  registry.Add<Substr>("regexp_substr").Defaults({"1", "1", "", "0"});
  registry.Add<Replace>("regexp_replace").Defaults({""});
  registry.Add<ReplaceFrom>("regexp_replace").Defaults({"1", ""});
  registry.Add<FirstMatch>("regexp_match").Defaults({""});
  registry.Add<AllMatches>("regexp_matches").Defaults({""});
  registry.Add<Split<ArrayOf<Text>>>("regexp_split_to_array").Defaults({""});
  registry.Add<Split<SetOf<Text>>>("regexp_split_to_table").Defaults({""});
  registry.Add<Substring>("substring");
  registry.Add<SubstringSimilar>("substring");
  registry.Add<SimilarToRegex>("similar_to_escape").Defaults({"\\"});
}

}  // namespace freshet
