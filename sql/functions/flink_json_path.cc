#include "sql/functions/flink_json_path.h"

#include <fmt/core.h>

#include <algorithm>
#include <compare>
#include <limits>
#include <span>

#include "sql/functions/flink_text.h"
#include "sql/types/cell.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_scanner.h"

namespace freshet {

struct FlinkJsonPath::Step {
  enum class Kind : uint8_t { kMember, kElements, kSlice, kAll, kDescend, kFilter, kLength };

  bool LeadsToOne() const {
    return kind == Kind::kMember || kind == Kind::kLength ||
           (kind == Kind::kElements && indexes.size() == 1);
  }

  Kind kind;
  std::string text;              // The member's name, or what a filter compares with, as JSON.
  std::vector<int64_t> indexes;  // A slice has two.
  std::vector<Step> tested;      // What a filter looks at.
  std::string comparison;        // Empty if that only has to exist.
};

namespace {

using Step = FlinkJsonPath::Step;
using Kind = Step::Kind;
using Text = std::string_view;

constexpr size_t kMaxPathSteps = 100;
constexpr size_t kMaxPathVisits = 10'000'000;

class PathReader {
 public:
  explicit PathReader(Text path) : path_(path), in_(TrimSpaces(path)) {}

  bool TakeWord(Text word) {
    if (!EqualsIgnoringCase(in_.rest().substr(0, word.size()), word)) return false;
    in_.Skip(word.size());
    return true;
  }

  std::vector<Step> ReadAll() {
    SkipSpaces();
    std::vector<Step> steps;
    if (!in_.Take('$') && in_.Peek() != '[') steps.push_back(ReadName(/*in_filter=*/false));
    ReadSteps(/*in_filter=*/false, steps);
    Require(in_.done());
    return steps;
  }

 private:
  void Require(bool holds) const {
    if (holds) return;
    throw SqlError(SqlState::kFeatureNotSupported,
                   fmt::format("JSON path \"{}\" is not supported", path_));
  }

  void SkipSpaces() { in_.TakeWhile(IsSpace); }

  void ReadSteps(bool in_filter, std::vector<Step>& steps) {
    while (in_.Peek() == '.' || in_.Peek() == '[') {
      Require(steps.size() < kMaxPathSteps);
      if (TakeWord("..")) {
        steps.push_back({Kind::kDescend});
      } else {
        in_.Take('.');
      }
      steps.push_back(in_.Take('[') ? ReadBracket(in_filter) : ReadName(in_filter));
    }
  }

  Step ReadName(bool in_filter) {
    if (in_.Take('*')) return {Kind::kAll};
    if (TakeWord("length()") || TakeWord("size()")) return {Kind::kLength};
    const Text ends = in_filter ? ".[( )=!<>" : ".[( ";
    const Text name = in_.TakeWhile([ends](char next) { return ends.find(next) == Text::npos; });
    Require(!name.empty());
    return {Kind::kMember, std::string(name)};
  }

  std::optional<std::string> TakeString() {
    const char quote = in_.Peek();
    if (!in_.Take('\'') && !in_.Take('"')) return std::nullopt;
    std::string text;
    for (; !in_.Take(quote); in_.Skip(1)) {
      in_.Take('\\');
      Require(!in_.done());
      text += in_.Peek();
    }
    return text;
  }

  std::optional<int64_t> TakeIndex() {
    SkipSpaces();
    const int64_t sign = in_.Take('-') ? -1 : 1;
    const std::optional<int64_t> index = DigitsValue(in_.TakeDigits());
    SkipSpaces();
    return index ? std::optional(sign * *index) : std::nullopt;
  }

  Step ReadIndexes() {
    std::optional<int64_t> index = TakeIndex();
    if (in_.Take(':')) {
      const int64_t end = TakeIndex().value_or(std::numeric_limits<int64_t>::max());
      return {.kind = Kind::kSlice, .indexes = {index.value_or(0), end}};
    }
    Step step{Kind::kElements};
    for (;; index = TakeIndex()) {
      Require(index.has_value());
      step.indexes.push_back(index.value_or(0));
      if (!in_.Take(',')) return step;
    }
  }

  Step ReadFilter() {
    Step step{Kind::kFilter};
    SkipSpaces();
    Require(in_.Take('@'));
    ReadSteps(/*in_filter=*/true, step.tested);
    SkipSpaces();
    step.comparison =
        in_.TakeWhile([](char next) { return Text("=!<>").find(next) != Text::npos; });
    SkipSpaces();
    if (const std::optional<std::string> string = TakeString()) {
      AppendJsonString(*string, step.text);
    } else {
      step.text = in_.TakeWhile([](char next) { return next != ')' && next != ' '; });
      Require(step.text.empty() || step.text == "true" || step.text == "false" ||
              step.text == "null" || ReadFlinkDouble(step.text));
    }
    SkipSpaces();
    constexpr Text kComparisons[] = {"", "==", "!=", "<", "<=", ">", ">="};
    Require(std::ranges::count(kComparisons, step.comparison) > 0 &&
            step.comparison.empty() == step.text.empty() && in_.Take(')'));
    return step;
  }

  Step ReadBracket(bool in_filter) {
    SkipSpaces();
    Step step{Kind::kAll};
    if (std::optional<std::string> name = TakeString()) {
      step = {Kind::kMember, std::move(*name)};
    } else if (!in_filter && TakeWord("?(")) {
      step = ReadFilter();
    } else if (!in_.Take('*')) {
      step = ReadIndexes();
    }
    SkipSpaces();
    Require(in_.Take(']'));
    return step;
  }

  Text path_;
  TextScanner in_;
};

bool IsContainer(Json value) { return value.kind() >= JsonKind::kArray; }

int64_t CountParts(Json container) {
  int64_t count = 0;
  for (JsonCursor cursor(container); cursor.Next();) ++count;
  return count;
}

// Follows steps, and keeps either all that they lead to, with commas between, or the last of it.
class PathWalker {
 public:
  PathWalker(Arena& arena, std::string* all) : arena_(arena), all_(all) {}

  std::optional<Json> last() const { return last_; }

  void Walk(Json value, std::span<const Step> steps) {
    if (++visits_ > kMaxPathVisits) {
      throw SqlError(SqlState::kProgramLimitExceeded,
                     fmt::format("a JSON path cannot visit more than {} values", kMaxPathVisits));
    }
    if (steps.empty()) return Keep(value);
    const Step& step = steps.front();
    const std::span<const Step> rest = steps.subspan(1);
    if (!IsContainer(value)) return;
    const bool is_array = value.kind() == JsonKind::kArray;
    switch (step.kind) {
      case Kind::kMember:
        if (!is_array) WalkMember(value, step.text, rest);
        return;
      case Kind::kElements:
        for (const int64_t index : step.indexes) {
          const int64_t place = is_array && index < 0 ? index + CountParts(value) : index;
          if (is_array && place < std::numeric_limits<int32_t>::max())
            WalkRange(value, place, place + 1, rest);
        }
        return;
      case Kind::kSlice:
        if (is_array) WalkSlice(value, step.indexes[0], step.indexes[1], rest);
        return;
      case Kind::kDescend:
        Walk(value, rest);
        return WalkRange(value, 0, std::numeric_limits<int64_t>::max(), steps);
      case Kind::kAll:
        return WalkRange(value, 0, std::numeric_limits<int64_t>::max(), rest);
      case Kind::kFilter:
        if (!is_array && Passes(value, step)) Walk(value, rest);
        for (JsonCursor cursor(value); is_array && cursor.Next();) {
          if (Passes(cursor.value(), step)) Walk(cursor.value(), rest);
        }
        return;
      case Kind::kLength:
        return Walk({arena_.Copy(std::to_string(CountParts(value)))}, rest);
    }
  }

 private:
  void Keep(Json value) {
    if (all_ != nullptr) {
      CheckValueSize(all_->size() + value.bytes.size());
      all_->append(last_ ? "," : "").append(value.bytes);
    }
    last_ = value;
  }

  // Of members with one name, the last counts.
  void WalkMember(Json object, Text name, std::span<const Step> rest) {
    std::optional<Json> member;
    for (JsonCursor cursor(object); cursor.Next();) {
      if (cursor.key().string(arena_) == name) member = cursor.value();
    }
    if (member) Walk(*member, rest);
  }

  void WalkRange(Json container, int64_t first, int64_t end, std::span<const Step> rest) {
    JsonCursor cursor(container);
    for (int64_t index = 0; index < end && cursor.Next(); ++index) {
      if (index >= first) Walk(cursor.value(), rest);
    }
  }

  void WalkSlice(Json array, int64_t first, int64_t end, std::span<const Step> rest) {
    const int64_t count = CountParts(array);
    WalkRange(array, first < 0 ? first + count : first, end < 0 ? end + count : end, rest);
  }

  std::partial_ordering Order(Json value, Text other) {
    if (value.kind() == JsonKind::kString && other.starts_with('"'))
      return value.string(arena_) <=> Json{other}.string(arena_);
    const std::optional<double> left = ReadFlinkDouble(value.bytes);
    const std::optional<double> right = ReadFlinkDouble(other);
    if (left && right) return *left <=> *right;
    return value.trimmed().bytes == other ? std::partial_ordering::equivalent
                                          : std::partial_ordering::unordered;
  }

  bool Passes(Json value, const Step& filter) {
    PathWalker inner(arena_, nullptr);
    inner.Walk(value, filter.tested);
    const Text comparison = filter.comparison;
    if (comparison.empty()) return inner.last_.has_value();
    const std::partial_ordering order = Order(inner.last_.value_or(Json{"null"}), filter.text);
    if (comparison == "!=") return !std::is_eq(order);
    return (std::is_eq(order) && comparison.ends_with('=')) ||
           (std::is_lt(order) && comparison[0] == '<') ||
           (std::is_gt(order) && comparison[0] == '>');
  }

  Arena& arena_;
  std::string* all_;
  std::optional<Json> last_;
  size_t visits_ = 0;
};

}  // namespace

FlinkJsonPath::FlinkJsonPath(Text path) {
  PathReader reader(path);
  is_lax_ = reader.TakeWord("lax ");
  if (!is_lax_) reader.TakeWord("strict ");
  steps_ = reader.ReadAll();
}

FlinkJsonPath::~FlinkJsonPath() = default;

std::optional<Json> FlinkJsonPath::Find(Json document, Arena& arena) const {
  const bool leads_to_one = std::ranges::all_of(steps_, &Step::LeadsToOne);
  std::string all = "[";
  PathWalker walker(arena, leads_to_one ? nullptr : &all);
  walker.Walk(document.trimmed(), steps_);
  if (!leads_to_one) return Json{arena.Copy(all.append("]"))};
  const std::optional<Json> found = walker.last();
  return found && found->kind() != JsonKind::kNull ? found : std::nullopt;
}

}  // namespace freshet
