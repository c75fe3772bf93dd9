#include "wire/copy/likely_cause.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

namespace freshet {
namespace {

bool IsNamed(const CopyColumn& column, std::span<const RecordValue> values) {
  const std::string name = FoldedName(column.name);
  return std::ranges::any_of(
      values, [&name](const RecordValue& value) { return FoldedName(value.text) == name; });
}

size_t CountColumnNames(std::span<const RecordValue> values, const CopyFormat& format) {
  return std::ranges::count_if(
      format.columns, [values](const CopyColumn& column) { return IsNamed(column, values); });
}

size_t CountOutsideQuotes(std::string_view text, char wanted, char quote) {
  size_t count = 0;
  bool is_quoted = false;
  for (const char byte : text) {
    if (byte == quote) is_quoted = !is_quoted;
    if (byte == wanted && !is_quoted) ++count;
  }
  return count;
}

std::string SeparatorHint(const Separator& separator, const CopyFormat& format) {
  if (!format.is_csv() && separator.byte == ',')
    return "The values seem to be separated by commas. Add FORMAT csv.";
  return fmt::format("The values seem to be separated by {}. Add DELIMITER {}.", separator.name,
                     separator.literal);
}

std::string OtherSeparator(const FailedRecord& record, const CopyFormat& format) {
  for (const Separator& separator : kSeparators) {
    if (separator.byte == format.delimiter) continue;
    const size_t count = CountOutsideQuotes(record.text, separator.byte, format.quote);
    const bool fits = count + 1 == format.columns.size();
    const bool is_alone = record.values.size() == 1 && count > 1 && format.columns.size() > 1;
    if (count > 0 && (fits || is_alone)) return SeparatorHint(separator, format);
  }
  return {};
}

std::string HeaderOrTitle(const FailedRecord& record, const CopyFormat& format) {
  if (record.text.starts_with("sep="))
    return "This line names the separator for a spreadsheet. Remove it, and use DELIMITER.";
  const bool has_header = format.header != CopyFormat::Header::kNone;
  const bool names_columns = 2 * CountColumnNames(record.values, format) >= format.columns.size();
  if (names_columns && record.column) {
    if (!record.is_first) return "This line seems to repeat the header. Remove it.";
    if (!has_header) return "This line seems to be a header. Add HEADER to skip it.";
    return "This line seems to be the header, below a title. Remove the lines above it.";
  }
  const auto filled = std::ranges::count_if(
      record.values, [](const RecordValue& value) { return !value.text.empty(); });
  if (record.text.find_first_not_of(" \t") == std::string_view::npos)
    return "The line is empty. Remove it.";
  if (filled != 1 || format.columns.size() == 1) return {};
  return record.is_first ? "This line seems to be a title. Remove the lines above the table."
                         : "This line seems to be a note rather than a row. Remove it.";
}

std::string WrongCount(const FailedRecord& record, const CopyFormat& format) {
  const size_t columns = format.columns.size();
  if (record.values.size() == columns) return {};
  std::string hint =
      fmt::format("The line has {} values, and COPY expects {}.", record.values.size(), columns);
  if (record.values.size() < columns) return hint + " List the file's columns after the table.";
  if (record.values.back().text.empty()) return hint + " It ends with a separator.";
  return hint + (format.is_csv() ? " A value that holds the separator must be in quotes."
                                 : " A separator within a value needs a backslash before it.");
}

bool IsInteger(TypeId id) { return id >= TypeId::kInt16 && id <= TypeId::kInt64; }
bool IsNumber(TypeId id) { return id >= TypeId::kInt16 && id <= TypeId::kNumeric; }
bool HasDate(TypeId id) { return id >= TypeId::kDate && id <= TypeId::kTimestampTz; }

std::string OtherSpelling(std::string_view value, Type type, const CopyFormat& format) {
  if (value.empty() && format.null.empty())
    return "An empty value in quotes is not NULL. Name the column in FORCE_NULL.";
  const std::string word = FoldedName(value);
  if (word.empty() || word == "null" || word == "na" || word == "none" || word == "n") {
    if (value.find('\'') != std::string_view::npos) return {};
    return fmt::format("If this stands for a missing value, add NULL '{}'.", value);
  }
  if (!format.is_csv() && value.starts_with('"')) return "The value is in quotes. Add FORMAT csv.";
  return LikelySpelling(value, type);
}

}  // namespace

std::string FoldedName(std::string_view name) {
  std::string folded;
  for (const char byte : name) {
    if (absl::ascii_isalnum(byte) || !absl::ascii_isascii(byte))
      folded += absl::ascii_tolower(byte);
  }
  return folded;
}

std::string LikelySpelling(std::string_view value, Type type) {
  const std::string word = FoldedName(value);
  if (value.starts_with('#') && (value.ends_with('!') || value.ends_with('?')))
    return "This seems to be a spreadsheet's error in place of a value. Mend its formula.";
  if (word == "total" || word == "sum") return "This line seems to hold totals. Remove it.";
  const bool has_digit = std::ranges::any_of(value, absl::ascii_isdigit);
  const bool is_ascii = std::ranges::all_of(value, absl::ascii_isascii);
  if (IsNumber(type.id) && (has_digit || !is_ascii) &&
      (value.find_first_not_of("0123456789+-.eE") != std::string_view::npos ||
       value.ends_with('-'))) {
    return "Write numbers as in -1234.5: with a decimal point, and no thousands separators or "
           "units.";
  }
  if (IsInteger(type.id) && has_digit && value.find('.') != std::string_view::npos)
    return "The column takes whole numbers, written without a point.";
  if (HasDate(type.id) && has_digit) return "Write dates as YYYY-MM-DD.";
  return {};
}

std::string LikelyCause(const FailedRecord& record, const CopyFormat& format) {
  std::string hint;
  if (record.values.size() != format.columns.size() && !record.text.starts_with("sep="))
    hint = OtherSeparator(record, format);
  if (hint.empty()) hint = HeaderOrTitle(record, format);
  if (hint.empty()) hint = WrongCount(record, format);
  if (hint.empty() && record.column) {
    hint = OtherSpelling(record.values[*record.column].text, format.columns[*record.column].type,
                         format);
  }
  return hint;
}

std::string LikelyEncoding(std::string_view invalid_text, std::string_view example) {
  if (invalid_text.starts_with("PGCOPY")) return "The data seems to be binary. Add FORMAT binary.";
  if (invalid_text.starts_with("PK\3\4") || invalid_text.starts_with("\xd0\xcf\x11\xe0"))
    return "The file seems to be a workbook or an archive. Save the sheet as CSV.";
  if (invalid_text.starts_with("\x1f\x8b")) return "The file seems to be compressed with gzip.";
  const auto zeros = static_cast<size_t>(std::ranges::count(invalid_text, '\0'));
  if (invalid_text.starts_with("\xff\xfe") || invalid_text.starts_with("\xfe\xff") ||
      4 * zeros > invalid_text.size()) {
    return "The file seems to be in UTF-16. Save it as UTF-8.";
  }
  if (zeros > 0) return "Text cannot hold a zero byte.";
  return fmt::format(
      "The file seems to be in Latin-1 or a Windows code page. Save it as UTF-8, or name its "
      "encoding, as in {}.",
      example);
}

std::string SeparatorOfBoth(std::string_view header, std::string_view row,
                            const CopyFormat& format) {
  if (format.columns.size() < 2 || CountOutsideQuotes(header, format.delimiter, format.quote) > 0)
    return {};
  for (const Separator& separator : kSeparators) {
    const auto fits = [&](std::string_view line) {
      return CountOutsideQuotes(line, separator.byte, format.quote) + 1 == format.columns.size();
    };
    if (fits(header) && fits(row)) return SeparatorHint(separator, format);
  }
  return {};
}

bool LooksLikeHeader(std::span<const RecordValue> values, const CopyFormat& format) {
  return std::ranges::all_of(
      format.columns, [values](const CopyColumn& column) { return IsNamed(column, values); });
}

bool IsReorderedHeader(std::span<const RecordValue> values, const CopyFormat& format) {
  const auto names = [](const RecordValue& value, const CopyColumn& column) {
    return FoldedName(value.text) == FoldedName(column.name);
  };
  return values.size() == format.columns.size() && LooksLikeHeader(values, format) &&
         !std::ranges::equal(values, format.columns, names);
}

}  // namespace freshet
