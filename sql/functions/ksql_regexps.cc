// ksqlDB's functions of regular expressions. A pattern that is wrong is an error.

#include <vector>

#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/java_regex.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/functions/string_result.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;
using Cells = Scratch<CellListBuilder>;

// Lasts until the next call.
const JavaRegex& RegexOf(Text pattern) {
  const auto& regex = Compiled<JavaRegex>(pattern);
  if (!regex.is_valid()) throw UnreadableAs(pattern, "a regular expression");
  return regex;
}

bool HasGroup(const JavaRegex& regex, int64_t group) {
  return group >= 0 && static_cast<size_t>(group) <= regex.group_count();
}

std::optional<Text> Extract(Text pattern, Text text, int32_t group) {
  const JavaRegex& regex = RegexOf(pattern);
  if (!HasGroup(regex, group) || !regex.Find(text)) return std::nullopt;
  return regex.Group(group);
}

std::optional<ArrayOf<Text>> ExtractAll(Text pattern, Text text, int32_t group, Arena& arena,
                                        Cells& cells) {
  const JavaRegex& regex = RegexOf(pattern);
  if (!HasGroup(regex, group)) return std::nullopt;
  for (bool found = regex.Find(text); found; found = regex.FindNext())
    cells.Add(regex.Group(group));
  return MakeArray(cells, arena);
}

// $1 is a group, with as many digits as name one. A backslash makes the next character plain.
void AppendReplacement(const JavaRegex& regex, Text replacement, std::string& out) {
  for (TextScanner in(replacement); !in.done();) {
    if (!in.Take('$')) {
      in.Take('\\');
      if (in.done()) throw UnreadableAs(replacement, "a replacement");
      out += in.Peek();
      in.Skip(1);
      continue;
    }
    std::optional<int64_t> group;
    for (; IsDigit(in.Peek()); in.Skip(1)) {
      const int64_t longer = group.value_or(0) * 10 + (in.Peek() - '0');
      if (!HasGroup(regex, longer)) break;
      group = longer;
    }
    if (!group) throw UnreadableAs(replacement, "a replacement");
    out += regex.Group(*group).value_or("");
    CheckResultSize(out.size());
  }
}

// Removes from `rest` all up to the end of the latest match, and gives what came before that.
Text TakeBeforeMatch(const JavaRegex& regex, Text& rest) {
  if (rest.empty()) return "";
  const Text before(rest.data(), regex.Match().data());
  rest.remove_prefix(before.size() + regex.Match().size());
  return before;
}

Text Replace(Text text, Text pattern, Text replacement, Arena& arena) {
  const JavaRegex& regex = RegexOf(pattern);
  std::string& result = ResultBuffer();
  for (bool found = regex.Find(text); found; found = regex.FindNext()) {
    result += TakeBeforeMatch(regex, text);
    AppendReplacement(regex, replacement, result);
    CheckResultSize(result.size());
  }
  return KeepResult(result.append(text), arena);
}

// A pattern that can match nothing leaves no empty parts at the ends.
ArrayOf<Text> Split(Text text, Text pattern, Arena& arena, Cells& cells,
                    Scratch<std::vector<Text>>& parts) {
  const JavaRegex& regex = RegexOf(pattern);
  const bool drops_last = regex.Find("") && !text.empty();
  parts.clear();
  for (bool found = !text.empty() && regex.Find(text); found; found = regex.FindNext()) {
    const Text part = TakeBeforeMatch(regex, text);
    if (!parts.empty() || !part.empty() || !regex.Match().empty()) parts.push_back(part);
  }
  parts.push_back(text);
  while (drops_last && !parts.empty() && parts.back().empty()) parts.pop_back();
  for (const Text part : parts) cells.Add(part);
  return MakeArray(cells, arena);
}

}  // namespace

void RegisterKsqlRegexps(FunctionRegistry& registry) {
  AddKsql<Extract>(registry, "regexp_extract").Defaults({"0"});
  AddKsql<ExtractAll>(registry, "regexp_extract_all").Defaults({"0"});
  AddKsql<Replace>(registry, "regexp_replace");
  AddKsql<Split>(registry, "regexp_split_to_array");
}

}  // namespace freshet
