// Reads arrays, records and maps.
#include <fmt/core.h>

#include <optional>
#include <utility>
#include <vector>

#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "sql/types/nested_text.h"
#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr std::string_view kUnequalSubarrays =
    "Multidimensional arrays must have sub-arrays with matching dimensions.";

// Splits a literal into the texts of its parts, so that its syntax is checked before they are.
class LiteralScanner {
 public:
  LiteralScanner(std::string_view text, std::string_view kind)
      : text_(text), kind_(kind), scanner_(text) {}

  const CellListBuilder& texts() const { return texts_; }

  std::vector<ArrayDimension> ScanArray() {
    std::vector<ArrayDimension> stated = ScanBounds();
    if (!stated.empty() && !Take('=')) Fail("Missing \"=\" after array dimensions.");
    if (!Take('{')) Fail("Array value must start with \"{\" or dimension information.");
    ScanSubarray(0);
    ExpectEnd("Junk after closing right brace.");
    if (stated.empty()) return found_;
    if (!std::ranges::equal(stated, found_, {}, &ArrayDimension::length, &ArrayDimension::length))
      Fail("Specified array dimensions do not match array contents.");
    return stated;
  }

  void ScanRecord(size_t fields) {
    if (!Take('(')) Fail("Missing left parenthesis.");
    for (size_t i = 0; i < fields; ++i) {
      if (i > 0 && !scanner_.Take(',')) Fail("Too few columns.");
      ScanField();
    }
    if (!scanner_.Take(')')) Fail("Too many columns.");
    ExpectEnd("Junk after right parenthesis.");
  }

  void ScanMap() {
    if (!Take('{')) Fail("Map value must start with \"{\".");
    if (!Take('}')) {
      do {
        ScanElement(",}=");
        if (!Take('=') || !scanner_.Take('>')) Fail("Expected \"=>\" after a key.");
        ScanElement(",}");
      } while (Take(','));
      if (!Take('}')) FailUnexpected();
    }
    ExpectEnd("Junk after closing right brace.");
  }

 private:
  [[noreturn]] void Fail(std::string_view detail) const {
    throw SqlError(SqlState::kInvalidTextRepresentation,
                   fmt::format("malformed {} literal: \"{}\"", kind_, text_))
        .WithDetail(std::string(detail));
  }

  [[noreturn]] void FailUnexpected() const {
    if (scanner_.done()) Fail("Unexpected end of input.");
    Fail(fmt::format("Unexpected \"{}\" character.", FirstCharacters(scanner_.rest(), 1)));
  }

  bool Take(char expected) {
    scanner_.TakeWhile(IsSpace);
    return scanner_.Take(expected);
  }

  char TakeAny() {
    if (scanner_.done()) FailUnexpected();
    const char next = scanner_.Peek();
    scanner_.Skip(1);
    return next;
  }

  void ExpectEnd(std::string_view detail) {
    scanner_.TakeWhile(IsSpace);
    if (!scanner_.done()) Fail(detail);
  }

  int32_t ScanBound() {
    const std::string_view bound = scanner_.TakeWhile(
        [](char character) { return IsDigit(character) || character == '-' || character == '+'; });
    if (bound.empty()) Fail("Missing array dimension value.");
    return ParseInt32(bound);
  }

  // [upper] or [lower:upper] for each dimension, or nothing.
  std::vector<ArrayDimension> ScanBounds() {
    std::vector<ArrayDimension> dimensions;
    while (Take('[')) {
      CheckArrayRank(dimensions.size() + 1);
      int32_t lower = 1;
      int32_t upper = ScanBound();
      if (scanner_.Take(':')) lower = std::exchange(upper, ScanBound());
      if (!scanner_.Take(']')) Fail("Missing \"]\" after array dimensions.");
      if (upper < lower) {
        throw SqlError(SqlState::kArraySubscriptError,
                       "upper bound cannot be less than lower bound");
      }
      const int64_t length = std::min<int64_t>(int64_t{upper} - lower + 1, kMaxValueBytes);
      dimensions.push_back({static_cast<int32_t>(length), lower});
    }
    return dimensions;
  }

  // After its opening brace. The first subarray of each level sets the length of the others.
  void ScanSubarray(size_t level) {
    CheckArrayRank(level + 1);
    const bool is_first = level == found_.size();
    if (is_first) found_.emplace_back();
    int32_t length = 0;
    if (level > 0 || !Take('}')) {  // Only the whole array may be empty.
      do {
        ScanItem(level, /*sets_rank=*/is_first && length == 0);
        ++length;
      } while (Take(','));
      if (!Take('}')) FailUnexpected();
    }
    if (!is_first && length != found_[level].length) Fail(kUnequalSubarrays);
    found_[level].length = length;
  }

  void ScanItem(size_t level, bool sets_rank) {
    const bool is_subarray = Take('{');
    if (!sets_rank && is_subarray != (level + 1 < found_.size())) Fail(kUnequalSubarrays);
    if (is_subarray) return ScanSubarray(level + 1);
    ScanElement(",}");
  }

  void ScanElement(std::string_view terminators) {
    part_.clear();
    if (Take('"')) {
      while (!scanner_.Take('"')) {
        scanner_.Take('\\');
        part_ += TakeAny();
      }
      return texts_.Add(part_);
    }
    size_t kept = 0;  // Without white space at the end, unless that is escaped.
    bool has_escapes = false;
    while (terminators.find(scanner_.Peek()) == std::string_view::npos) {
      if (scanner_.Peek() == '"' || scanner_.Peek() == '{') FailUnexpected();
      const bool is_escaped = scanner_.Take('\\');
      has_escapes = has_escapes || is_escaped;
      part_ += TakeAny();
      if (is_escaped || !IsSpace(part_.back())) kept = part_.size();
    }
    if (kept == 0) FailUnexpected();
    part_.resize(kept);
    if (!has_escapes && EqualsIgnoringCase(part_, "null")) return texts_.AddNull();
    texts_.Add(part_);
  }

  // White space counts, and quotes may enclose any stretch of it.
  void ScanField() {
    const auto at_end = [this] { return scanner_.Peek() == ',' || scanner_.Peek() == ')'; };
    if (at_end()) return texts_.AddNull();
    part_.clear();
    bool in_quotes = false;
    while (in_quotes || !at_end()) {
      if (!scanner_.Take('"')) {
        scanner_.Take('\\');
        part_ += TakeAny();
      } else if (in_quotes && scanner_.Take('"')) {
        part_ += '"';
      } else {
        in_quotes = !in_quotes;
      }
    }
    texts_.Add(part_);
  }

  std::string_view text_;
  std::string_view kind_;
  TextScanner scanner_;
  CellListBuilder texts_;
  std::vector<ArrayDimension> found_;
  std::string part_;
};

CellListBuilder ParseParts(const CellListBuilder& texts, Type type) {
  std::vector<ColumnBuilder> builders;
  builders.reserve(PartTypeCount(type));
  for (size_t i = 0; i < PartTypeCount(type); ++i) builders.emplace_back(PartType(type, i));
  for (size_t i = 0; i < texts.size(); ++i) {
    ColumnBuilder& builder = builders[i % builders.size()];
    if (const Cell text = texts[i]) {
      ParseText(*text, builder);
    } else {
      builder.AppendNull();
    }
  }

  std::vector<Column> columns;
  columns.reserve(builders.size());
  for (ColumnBuilder& builder : builders) columns.push_back(builder.Finish());
  CellListBuilder parts;
  for (size_t i = 0; i < texts.size(); ++i)
    parts.AddRow(columns[i % columns.size()], i / columns.size());
  return parts;
}

}  // namespace

std::string_view ParseNestedText(std::string_view text, Type type, Arena& arena) {
  if (type.id == TypeId::kArray) {
    LiteralScanner scanner(text, "array");
    const std::vector<ArrayDimension> dimensions = scanner.ScanArray();
    CellListBuilder elements = ParseParts(scanner.texts(), type);
    return MakeArray(elements, dimensions, arena).bytes;
  }
  if (type.id == TypeId::kMap) {
    LiteralScanner scanner(text, "map");
    scanner.ScanMap();
    CellListBuilder entries = ParseParts(scanner.texts(), type);
    return MakeMap(entries, MapKeyType(type), arena).bytes;
  }
  if (type.details == nullptr) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "input of anonymous composite types is not implemented");
  }
  LiteralScanner scanner(text, "record");
  scanner.ScanRecord(RecordFields(type).size());
  return ParseParts(scanner.texts(), type).Finish(arena);
}

}  // namespace freshet
