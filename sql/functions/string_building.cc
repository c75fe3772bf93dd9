// Builds text from values of any type: concat, format and the functions that quote.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "sql/functions/characters.h"
#include "sql/functions/families.h"
#include "sql/functions/kernel.h"
#include "sql/functions/string_result.h"
#include "sql/types/keywords.h"
#include "sql/types/scalar_text.h"
#include "sql/types/text_format.h"
#include "sql/types/text_scanner.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using Text = std::string_view;

void AppendOutput(AnyValue value, std::string& out) {
  AppendText(*value.column, value.row, out);
  CheckResultSize(out.size());
}

// A cast to text differs from the output for two types.
void AppendCast(AnyValue value, std::string& out) {
  if (value.type().id == TypeId::kBool) {
    out += value.Get<bool>() ? "true" : "false";
  } else if (value.type().id == TypeId::kChar) {
    out += Char{value.Get<Text>()}.trimmed();
  } else {
    AppendOutput(value, out);
  }
}

Text ConcatenatePair(AnyValue left, AnyValue right, Arena& arena) {
  std::string& result = ResultBuffer();
  AppendCast(left, result);
  AppendCast(right, result);
  return KeepResult(result, arena);
}

Text ConcatWith(Text separator, VariadicArgs args, Arena& arena) {
  std::string& result = ResultBuffer();
  Text before;
  for (size_t i = 0; i < args.size(); ++i) {
    if (args[i].is_null()) continue;
    result += std::exchange(before, separator);
    AppendOutput(args[i], result);
  }
  return KeepResult(result, arena);
}

Text Concat(VariadicArgs args, Arena& arena) { return ConcatWith("", args, arena); }

// Doubles each of `doubled`.
void AppendQuoted(Text text, char quote, Text doubled, std::string& out) {
  out += quote;
  for (const char byte : text) out.append(doubled.find(byte) == Text::npos ? 1 : 2, byte);
  out += quote;
}

void AppendLiteral(Text text, std::string& out) {
  if (text.find('\\') != Text::npos) out += 'E';
  AppendQuoted(text, '\'', "'\\", out);
}

void AppendIdentifier(Text name, std::string& out) {
  const auto is_plain = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || byte == '_' || IsDigit(byte);
  };
  if (name.empty() || IsDigit(name[0]) || !std::ranges::all_of(name, is_plain) ||
      UseOfWord(name) != WordUse::kNone)
    return AppendQuoted(name, '"', "\"", out);
  out += name;
}

Text QuoteIdentifier(Text name, Arena& arena) {
  std::string& result = ResultBuffer();
  AppendIdentifier(name, result);
  return KeepResult(result, arena);
}

Text QuoteLiteral(AnyValue value, Arena& arena, Scratch<std::string>& text) {
  text.clear();
  AppendCast(value, text);
  std::string& result = ResultBuffer();
  AppendLiteral(text, result);
  return KeepResult(result, arena);
}

Text QuoteNullable(std::optional<AnyValue> value, Arena& arena, Scratch<std::string>& text) {
  return value ? QuoteLiteral(*value, arena, text) : "NULL";
}

// One call of format(), whose specifiers are %[position$][-][width]type.
class Formatter {
 public:
  Formatter(Text pattern, VariadicArgs args, std::string& scratch)
      : scanner_(pattern), args_(args), value_(scratch) {}

  Text Run() {
    while (true) {
      out_ += scanner_.TakeWhile([](char character) { return character != '%'; });
      if (!scanner_.Take('%')) return out_;
      if (scanner_.Take('%')) {
        out_ += '%';
      } else {
        Convert();
      }
      CheckResultSize(out_.size());
    }
  }

 private:
  static SqlError Invalid(std::string message) {
    return {SqlState::kInvalidParameterValue, std::move(message)};
  }

  [[noreturn]] static void ThrowNumberOutOfRange() {
    throw SqlError(SqlState::kNumericValueOutOfRange, "number is out of range");
  }

  std::optional<int32_t> ReadNumber() {
    const Text digits = scanner_.TakeDigits();
    if (digits.empty()) return std::nullopt;
    const int64_t number = DigitsValue(digits).value_or(std::numeric_limits<int64_t>::max());
    if (number > std::numeric_limits<int32_t>::max()) ThrowNumberOutOfRange();
    return static_cast<int32_t>(number);
  }

  // 0 if there is none.
  int32_t ReadPosition() {
    const TextScanner start = scanner_;
    const std::optional<int32_t> position = ReadNumber();
    if (!position || !scanner_.Take('$')) {
      scanner_ = start;
      return 0;
    }
    if (*position == 0)
      throw Invalid("format specifies argument 0, but arguments are numbered from 1");
    return *position;
  }

  char ReadType() {
    Text rest = scanner_.rest();
    const Text type = TakeCharacter(rest);
    if (type == "s" || type == "I" || type == "L") {
      scanner_.Skip(1);
      return type[0];
    }
    throw Invalid(type.empty() ? "unterminated format() type specifier"
                               : fmt::format("unrecognized format() type specifier \"{}\"", type))
        .WithHint(R"(For a single "%" use "%%".)");
  }

  // Leaves the argument's text in value_, and says whether it is not NULL.
  bool TakeArgument(int32_t position) {
    if (position > 0) next_ = position - 1;
    if (next_ >= args_.size()) throw Invalid("too few arguments for format()");
    const AnyValue argument = args_[next_++];
    value_.clear();
    if (!argument.is_null()) AppendOutput(argument, value_);
    return !argument.is_null();
  }

  void Convert() {
    const int32_t position = ReadPosition();
    const bool aligns_left = !scanner_.TakeWhile([](char flag) { return flag == '-'; }).empty();
    const bool width_is_argument = scanner_.Take('*');
    const int32_t width_position = width_is_argument ? ReadPosition() : 0;
    if (width_is_argument && IsDigit(scanner_.Peek()))
      throw Invalid("width argument position must be ended by \"$\"");
    int32_t width = ReadNumber().value_or(0);
    const char type = ReadType();
    if (width_is_argument && TakeArgument(width_position)) width = ParseInt32(value_);
    if (width == std::numeric_limits<int32_t>::min()) ThrowNumberOutOfRange();

    const size_t start = out_.size();
    AppendValue(type, /*is_null=*/!TakeArgument(position));
    if (width != 0) Pad(start, std::abs(width), aligns_left || width < 0);
  }

  void AppendValue(char type, bool is_null) {
    if (type == 'I' && is_null) {
      throw SqlError(SqlState::kNullValueNotAllowed,
                     "null values cannot be formatted as an SQL identifier");
    }
    if (type == 'I') return AppendIdentifier(value_, out_);
    if (type == 'L' && !is_null) return AppendLiteral(value_, out_);
    out_ += type == 'L' ? Text("NULL") : value_;
  }

  void Pad(size_t start, size_t width, bool aligns_left) {
    const size_t spaces = width - std::min(width, CountCharacters(Text(out_).substr(start)));
    CheckResultSize(out_.size() + spaces);
    out_.insert(aligns_left ? out_.size() : start, spaces, ' ');
  }

  TextScanner scanner_;
  VariadicArgs args_;
  size_t next_ = 0;
  std::string& value_;
  std::string& out_ = ResultBuffer();
};

Text Format(Text pattern, VariadicArgs args, Arena& arena, Scratch<std::string>& scratch) {
  return KeepResult(Formatter(pattern, args, scratch).Run(), arena);
}

Text FormatAlone(Text pattern, Arena& arena, Scratch<std::string>& scratch) {
  return Format(pattern, {}, arena, scratch);
}

}  // namespace

void RegisterStringBuilding(FunctionRegistry& registry) {
  constexpr TypeId kText = TypeId::kText;
  registry.AddAs<ConcatenatePair>("||", {kText, TypeId::kAnyNonArray}, kText);
  registry.AddAs<ConcatenatePair>("||", {TypeId::kAnyNonArray, kText}, kText);
  registry.Add<Concat>("concat");
  registry.Add<ConcatWith>("concat_ws");
  registry.Add<Format>("format");
  registry.Add<FormatAlone>("format");
  registry.Add<QuoteIdentifier>("quote_ident");
  for (const TypeId type : {kText, TypeId::kAnyElement}) {
    registry.AddAs<QuoteLiteral>("quote_literal", {type}, kText);
    registry.AddAs<QuoteNullable>("quote_nullable", {type}, kText);
  }
}

}  // namespace freshet
