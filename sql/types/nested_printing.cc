// Prints arrays, records and maps.
#include <fmt/core.h>

#include <algorithm>

#include "sql/types/nested.h"
#include "sql/types/nested_text.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

bool NeedsQuotes(TypeId container, std::string_view text) {
  const bool in_record = container == TypeId::kRecord;
  if (text.empty() || (!in_record && EqualsIgnoringCase(text, "null"))) return true;
  if (container == TypeId::kMap && text.find('=') != std::string_view::npos) return true;
  const std::string_view specials = in_record ? "\"\\,()" : "\"\\,{}";
  return text.find_first_of(specials) != std::string_view::npos ||
         std::ranges::any_of(text, IsSpace);
}

class NestedPrinter {
 public:
  NestedPrinter(Type type, std::string_view value, std::string& out)
      : type_(type), parts_(PartsOf(type, value)), out_(out), start_(out.size()) {}

  void PrintArray(Array array) {
    const std::vector<ArrayDimension> dimensions = array.dimensions();
    if (dimensions.empty()) {
      out_ += "{}";
      return;
    }
    if (std::ranges::any_of(dimensions, [](ArrayDimension bounds) { return bounds.lower != 1; })) {
      for (const ArrayDimension bounds : dimensions)
        out_ += fmt::format("[{}:{}]", bounds.lower, bounds.upper());
      out_ += '=';
    }
    PrintDimension(dimensions);
  }

  void PrintRecord() {
    out_ += '(';
    while (next_ < parts_.size()) {
      if (next_ > 0) out_ += ',';
      PrintNextPart();
    }
    out_ += ')';
  }

  void PrintMap() {
    out_ += '{';
    while (next_ < parts_.size()) {
      if (next_ > 0) out_ += next_ % 2 == 0 ? "," : "=>";
      PrintNextPart();
    }
    out_ += '}';
  }

 private:
  void PrintDimension(std::span<const ArrayDimension> dimensions) {
    if (dimensions.empty()) return PrintNextPart();
    out_ += '{';
    for (int32_t i = 0; i < dimensions[0].length; ++i) {
      if (i > 0) out_ += ',';
      PrintDimension(dimensions.subspan(1));
    }
    out_ += '}';
  }

  void PrintNextPart() {
    const size_t index = next_++;
    const Cell part = parts_[index];
    if (!part) {
      if (type_.id != TypeId::kRecord) out_ += "NULL";
      return;
    }
    text_.clear();
    AppendCellText(PartType(type_, index), *part, text_);
    // Each level of nesting may double the quotes of the one below.
    CheckValueSize(out_.size() - start_ + text_.size());
    if (NeedsQuotes(type_.id, text_)) return PrintQuoted();
    out_ += text_;
  }

  void PrintQuoted() {
    out_ += '"';
    for (const char character : text_) {
      if (character == '"' || character == '\\')
        out_ += type_.id == TypeId::kRecord ? character : '\\';
      out_ += character;
    }
    out_ += '"';
  }

  Type type_;
  CellList parts_;
  size_t next_ = 0;
  std::string& out_;
  size_t start_;
  std::string text_;  // Of the part that is being printed.
};

}  // namespace

void AppendNestedText(Type type, std::string_view value, std::string& out) {
  NestedPrinter printer(type, value, out);
  if (type.id == TypeId::kArray) return printer.PrintArray({value});
  if (type.id == TypeId::kRecord) return printer.PrintRecord();
  printer.PrintMap();
}

}  // namespace freshet
