// Flink's functions of regular expressions. A pattern that is wrong gives NULL, or false.

#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_kernel.h"
#include "sql/functions/java_regex.h"
#include "sql/functions/string_result.h"
#include "sql/types/map.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;

// Lasts until the next call. Null if the pattern is wrong.
const JavaRegex* RegexOf(Text pattern) {
  const auto& regex = Compiled<JavaRegex>(pattern);
  return regex.is_valid() ? &regex : nullptr;
}

bool Matches(Text text, Text pattern) {
  const JavaRegex* regex = RegexOf(pattern);
  return regex != nullptr && regex->Find(text);
}

std::optional<Text> Extract(Text text, Text pattern, int64_t group) {
  const JavaRegex* regex = RegexOf(pattern);
  if (regex == nullptr || group < 0 || !regex->Find(text)) return std::nullopt;
  return regex->Group(group);
}

std::optional<Text> FirstMatch(Text text, Text pattern) { return Extract(text, pattern, 0); }

std::optional<ArrayOf<Text>> ExtractAll(Text text, Text pattern, int64_t group, Arena& arena,
                                        Cells& cells) {
  const JavaRegex* regex = RegexOf(pattern);
  if (regex == nullptr || group < 0 || static_cast<size_t>(group) > regex->group_count()) return {};
  for (bool found = regex->Find(text); found; found = regex->FindNext())
    cells.Add(regex->Group(group));
  return MakeArray(cells, arena);
}

std::optional<int32_t> Count(Text text, Text pattern) {
  const JavaRegex* regex = RegexOf(pattern);
  if (regex == nullptr) return std::nullopt;
  int32_t count = 0;
  for (bool found = regex->Find(text); found; found = regex->FindNext()) ++count;
  return count;
}

std::optional<int32_t> Position(Text text, Text pattern) {
  const JavaRegex* regex = RegexOf(pattern);
  if (regex == nullptr) return std::nullopt;
  if (!regex->Find(text)) return 0;
  if (text.empty()) return 1;
  return static_cast<int32_t>(CountCharacters({text.data(), regex->Match().data()}) + 1);
}

// Removes from `rest` all up to the end of `match`, and gives what came before that.
Text TakeBefore(Text match, Text& rest) {
  if (rest.empty()) return "";
  const Text before(rest.data(), match.data());
  rest.remove_prefix(before.size() + match.size());
  return before;
}

std::optional<Text> Replace(Text text, Text pattern, Text replacement, Arena& arena) {
  const JavaRegex* regex = RegexOf(pattern);
  if (regex == nullptr) return std::nullopt;
  std::string& result = ResultBuffer();
  for (bool found = regex->Find(text); found; found = regex->FindNext()) {
    result.append(TakeBefore(regex->Match(), text)).append(replacement);
    CheckResultSize(result.size());
  }
  return KeepResult(result.append(text), arena);
}

const JavaRegex& Delimiter(Text pattern) {
  if (const JavaRegex* regex = RegexOf(pattern)) return *regex;
  throw SqlError(SqlState::kInvalidRegularExpression,
                 "invalid regular expression: " + std::string(pattern));
}

Map StringToMap(Text text, Text between_pairs, Text within_pair, Arena& arena, Cells& cells,
                Scratch<std::vector<Text>>& pairs) {
  pairs.clear();
  const JavaRegex& outer = Delimiter(between_pairs);
  for (bool found = outer.Find(text); found; found = outer.FindNext())
    pairs.push_back(TakeBefore(outer.Match(), text));
  pairs.push_back(text);
  while (!pairs.empty() && pairs.back().empty()) pairs.pop_back();

  const JavaRegex& inner = Delimiter(within_pair);
  for (Text pair : pairs) {
    const bool has_value = inner.Find(pair);
    cells.Add(has_value ? TakeBefore(inner.Match(), pair) : pair);
    cells.Add(has_value ? Cell(pair) : Cell());
  }
  return MakeMap(cells, TypeId::kText, arena);
}

}  // namespace

void RegisterFlinkRegexps(FunctionRegistry& registry) {
  constexpr TypeId kText = TypeId::kText;
  AddFlink<Matches>(registry, "regexp");
  AddFlink<Extract>(registry, "regexp_extract").Defaults({"0"});
  AddFlink<FirstMatch>(registry, "regexp_substr");
  AddFlink<ExtractAll>(registry, "regexp_extract_all").Defaults({"1"});
  AddFlink<Count>(registry, "regexp_count");
  AddFlink<Position>(registry, "regexp_instr");
  AddFlink<Replace>(registry, "regexp_replace");
  registry.AddAs<StringToMap>("flink.str_to_map", {kText, kText, kText}, MapType(kText, kText))
      .Defaults({",", "="})
      .Internal();
}

}  // namespace freshet
