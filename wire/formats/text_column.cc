#include "wire/formats/text_column.h"

#include <absl/strings/ascii.h>

#include <string>
#include <utility>

#include "sql/types/datetime_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "sql/types/utf8.h"
#include "wire/copy/likely_cause.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

// Programs write 5.0 for a whole number in a column with gaps. 5.000 may be five thousand.
std::string_view WithoutZeroFraction(std::string_view number) {
  if (number.ends_with(".0")) return number.substr(0, number.size() - 2);
  if (number.ends_with(".00")) return number.substr(0, number.size() - 3);
  return number;
}

void ParseUnambiguous(std::string_view text, std::optional<TimestampUnit> unit,
                      ColumnBuilder& out) {
  switch (out.type().id) {
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      return ParseText(WithoutZeroFraction(text), out);
    case TypeId::kDate:
      return out.Append(ParseDate(text, DateSyntax::kStrict));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return out.Append(FitToModifier(ParseMessageTimestamp(text, unit), out.type().modifier));
    case TypeId::kTime:
      if (text.find_first_of("+-") != std::string_view::npos)
        ThrowMisfit("a time is written as 12:30:15, without an offset");
      return ParseText(text, out);
    case TypeId::kInterval:
      if (text.find_first_not_of("0123456789+-. ") == std::string_view::npos)
        ThrowMisfit("an interval needs a unit, as in \"5 seconds\"");
      return ParseText(text, out);
    default:
      return ParseText(text, out);
  }
}

// A hint, as a part of a message.
std::string AsClause(std::string sentence) {
  sentence.front() = absl::ascii_tolower(sentence.front());
  sentence.pop_back();
  return sentence;
}

}  // namespace

void TextColumn::Append(std::string_view text) {
  try {
    ParseUnambiguous(text, unit_, builder_);
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kDataException) throw;
    if (!IsValidText(text)) {
      const bool has_zero = text.find('\0') != std::string_view::npos;
      ThrowMisfit(has_zero ? "text cannot hold a zero byte"
                           : "it is not valid UTF-8, and may be in a Windows code page");
    }
    std::string hint = LikelySpelling(text, builder_.type());
    if (hint.empty()) throw;
    // The value is shown beside the cause, so the parser's own quotation of it is left out.
    const std::string cause = error.message().substr(0, error.message().find(':'));
    ThrowMisfit(cause + "; " + AsClause(std::move(hint)));
  }
}

}  // namespace freshet
