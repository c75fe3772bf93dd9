#include "wire/copy/record_reader.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr std::string_view kEndMarker = "\\.";

// More than any table has columns, so a record that reaches it fails whatever else it holds.
constexpr size_t kMaxValues = 4096;

SqlError StrayLineBreak(bool is_newline, bool is_csv) {
  const std::string_view name = is_newline ? "newline" : "carriage return";
  const std::string_view remedy = is_newline ? R"("\n")" : R"("\r")";
  return SqlError(SqlState::kBadCopyFileFormat,
                  fmt::format("{} {} found in data", is_csv ? "unquoted" : "literal", name))
      .WithHint(fmt::format("Use {} to represent {}.", is_csv ? "quoted CSV field" : remedy, name));
}

char TakeNumber(std::string_view& rest, size_t most_digits, int base) {
  unsigned value = 0;
  const char* end = rest.data() + std::min(rest.size(), most_digits);
  rest.remove_prefix(std::from_chars(rest.data(), end, value, base).ptr - rest.data());
  return static_cast<char>(value);
}

// `rest` follows a backslash, and is not empty.
char TakeEscaped(std::string_view& rest) {
  const char first = rest.front();
  if (first >= '0' && first <= '7') return TakeNumber(rest, 3, 8);
  rest.remove_prefix(1);
  if (first == 'x' && !rest.empty() && absl::ascii_isxdigit(rest.front()))
    return TakeNumber(rest, 2, 16);
  const size_t letter = std::string_view("bfnrtv").find(first);
  return letter == std::string_view::npos ? first : "\b\f\n\r\t\v"[letter];
}

}  // namespace

RecordReader::RecordReader(const CopyFormat& format, RecordDialect dialect)
    : format_(format), dialect_(dialect) {
  is_special_['\n'] = is_special_['\r'] = true;
  if (dialect == RecordDialect::kLines) return;
  const bool is_csv = format.is_csv();
  for (const char byte : {is_csv ? format.quote : '\\', is_csv ? format.escape : '\\'})
    is_special_[static_cast<uint8_t>(byte)] = true;
}

std::optional<std::string_view> RecordReader::Next(std::string_view& bytes, bool is_last) {
  if (!bytes.empty() && std::exchange(after_return_, false) && bytes.front() == '\n')
    bytes.remove_prefix(1);
  if (ended_ || bytes.empty()) return std::nullopt;
  if (!is_open_) {
    is_open_ = true;
    first_line_ = ++line_;
    scanned_ = 0;
    is_plain_ = true;
    marker_at_.reset();
  }
  size_t ending_bytes = 0;
  const bool has_ending = ScanToLineEnd(bytes, is_last);
  if (has_ending && dialect_ != RecordDialect::kCopy) {
    after_return_ = bytes[scanned_] == '\r';
    ending_bytes = 1;
  } else if (has_ending) {
    const bool is_pair = bytes.substr(scanned_).starts_with("\r\n");
    const Ending single = bytes[scanned_] == '\n' ? Ending::kLf : Ending::kCr;
    NoteEnding(is_pair ? Ending::kCrLf : single);
    ending_bytes = is_pair ? 2 : 1;
  } else if (!is_last) {
    return std::nullopt;
  }
  is_open_ = false;
  const std::string_view record = bytes.substr(0, scanned_);
  bytes.remove_prefix(scanned_ + ending_bytes);
  return dialect_ == RecordDialect::kCopy ? WithoutEndMarker(record) : record;
}

bool RecordReader::ScanToLineEnd(std::string_view bytes, bool is_last) {
  for (size_t at = scanned_;; ++at) {
    while (at < bytes.size() && !is_special_[static_cast<uint8_t>(bytes[at])]) ++at;
    scanned_ = at;
    if (at == bytes.size()) return false;

    // What any of the others means depends on the byte after it.
    const char byte = bytes[at];
    const bool has_next = at + 1 < bytes.size();
    if (byte == '\r' && !in_quotes_ && dialect_ != RecordDialect::kCopy) return true;
    if (!has_next && !is_last && byte != '\n') return false;
    if (byte == '\n' || byte == '\r') {
      if (!in_quotes_) return true;
      const bool ends_line = dialect_ == RecordDialect::kCopy
                                 ? byte == (ending_ == Ending::kCr ? '\r' : '\n')
                                 : !bytes.substr(at).starts_with("\r\n");
      if (ends_line) ++line_;
      continue;
    }
    is_plain_ = false;
    if (!format_.is_csv()) {
      if (has_next && bytes[++at] == '.' && !marker_at_) marker_at_ = at - 1;
    } else if (in_quotes_ && byte == format_.escape && has_next &&
               (bytes[at + 1] == format_.quote || bytes[at + 1] == format_.escape)) {
      ++at;
    } else if (byte == format_.quote) {
      in_quotes_ = !in_quotes_ && MayOpenQuote(bytes.substr(0, at));
    }
  }
}

bool RecordReader::MayOpenQuote(std::string_view before) const {
  if (dialect_ == RecordDialect::kCopy) return true;
  while (before.ends_with(' ') && format_.delimiter != ' ') before.remove_suffix(1);
  return before.empty() || before.back() == format_.delimiter;
}

void RecordReader::NoteEnding(Ending ending) {
  if (ending_ == Ending::kUnknown) ending_ = ending;
  if (ending == ending_) return;
  if (format_.is_csv() && ending != Ending::kCr && ending_ != Ending::kCr) return;
  throw StrayLineBreak(ending == Ending::kLf || ending_ == Ending::kCr, format_.is_csv());
}

std::optional<std::string_view> RecordReader::WithoutEndMarker(std::string_view record) {
  if (record == kEndMarker) {
    ended_ = true;
    return std::nullopt;
  }
  if (!marker_at_) return record;
  if (*marker_at_ + kEndMarker.size() != record.size())
    throw SqlError(SqlState::kBadCopyFileFormat, "end-of-copy marker corrupt");
  ended_ = true;
  return record.substr(0, *marker_at_);
}

std::span<const RecordValue> RecordReader::Split(std::string_view record) {
  values_.clear();
  joined_lines_ = false;
  if (is_plain_) {
    SplitPlain(record);
    return values_;
  }
  if (unescaped_.size() < record.size()) unescaped_.resize(record.size());
  if (dialect_ == RecordDialect::kCommonCsv) {
    SplitCommonCsv(record);
  } else if (format_.is_csv()) {
    SplitCsv(record);
  } else {
    SplitText(record);
  }
  return values_;
}

std::span<const RecordValue> RecordReader::SplitAlone(std::string_view record) {
  is_plain_ = std::ranges::none_of(
      record, [this](char byte) { return is_special_[static_cast<uint8_t>(byte)]; });
  return Split(record);
}

void RecordReader::SplitPlain(std::string_view record) {
  for (;;) {
    const std::string_view text = record.substr(0, record.find(format_.delimiter));
    AddValue(text, text);
    if (text.size() == record.size()) return;
    record.remove_prefix(text.size() + 1);
  }
}

// A quote may open or close anywhere in a value, as in PostgreSQL.
void RecordReader::SplitCsv(std::string_view record) {
  const char delimiter = format_.delimiter;
  const char quote = format_.quote;
  const char escape = format_.escape;
  char* out = unescaped_.data();
  for (size_t at = 0; at <= record.size(); ++at) {
    const size_t start = at;
    const char* text = out;
    bool is_quoted = false;
    for (; at < record.size() && (is_quoted || record[at] != delimiter); ++at) {
      const bool escapes = is_quoted && record[at] == escape && at + 1 < record.size() &&
                           (record[at + 1] == quote || record[at + 1] == escape);
      if (escapes) {
        *out++ = record[++at];
      } else if (record[at] == quote) {
        is_quoted = !is_quoted;
      } else {
        *out++ = record[at];
      }
    }
    if (is_quoted) {
      throw SqlError(SqlState::kBadCopyFileFormat, "unterminated CSV quoted field")
          .WithDetail(fmt::format("Value {} of the row that begins on line {} has a quote that is "
                                  "never closed.",
                                  values_.size() + 1, first_line_))
          .WithHint("Put a value that has a quote in quotes, and write that quote twice.");
    }
    const std::string_view written = record.substr(start, at - start);
    if (line_ != first_line_ && !written.starts_with(quote))
      joined_lines_ = joined_lines_ || written.find_first_of("\r\n") != std::string_view::npos;
    AddValue({text, out}, written);
  }
}

void RecordReader::SplitCommonCsv(std::string_view record) {
  const char delimiter = format_.delimiter;
  const auto unpadded = [delimiter](std::string_view text) {
    while (text.starts_with(' ') && delimiter != ' ') text.remove_prefix(1);
    return text;
  };
  char* out = unescaped_.data();
  for (;;) {
    const char* written = record.data();
    std::string_view text;
    if (unpadded(record).starts_with(format_.quote)) {
      record = unpadded(record).substr(1);
      text = TakeQuoted(record, out);
      record = unpadded(record);
    } else {
      const auto ends_value = [delimiter](char byte) {
        return byte == delimiter || byte == '\n' || byte == '\r';
      };
      text = {record.begin(), std::ranges::find_if(record, ends_value)};
      record.remove_prefix(text.size());
    }
    AddValue(text, {written, record.data()});
    if (record.empty()) return;
    if (record.front() == '\n' || record.front() == '\r')
      throw SqlError(SqlState::kBadCopyFileFormat, "there is a line break outside quotes");
    if (record.front() != delimiter) {
      throw SqlError(SqlState::kBadCopyFileFormat,
                     fmt::format("value {} goes on after its closing quote; a quote within quotes "
                                 "is written twice",
                                 values_.size()));
    }
    record.remove_prefix(1);
  }
}

// `rest` follows an opening quote, and is left after the closing one.
std::string_view RecordReader::TakeQuoted(std::string_view& rest, char*& out) const {
  const char* text = out;
  for (;;) {
    const size_t quote = rest.find(format_.quote);
    if (quote == std::string_view::npos) {
      throw SqlError(SqlState::kBadCopyFileFormat,
                     fmt::format("value {} has a quote that is never closed", values_.size() + 1));
    }
    out = std::copy_n(rest.data(), quote, out);
    rest.remove_prefix(quote + 1);
    if (!rest.starts_with(format_.quote)) return {text, out};
    *out++ = format_.quote;
    rest.remove_prefix(1);
  }
}

void RecordReader::SplitText(std::string_view record) {
  const char delimiter = format_.delimiter;
  char* out = unescaped_.data();
  for (;;) {
    const char* written = record.data();
    const char* text = out;
    while (!record.empty() && record.front() != delimiter) {
      const char byte = record.front();
      record.remove_prefix(1);
      if (byte != '\\') {
        *out++ = byte;
      } else if (!record.empty()) {
        *out++ = TakeEscaped(record);
      }
    }
    AddValue({text, out}, {written, record.data()});
    if (record.empty()) return;
    record.remove_prefix(1);
  }
}

void RecordReader::AddValue(std::string_view text, std::string_view written) {
  if (values_.size() < kMaxValues)
    values_.push_back({text, written == format_.null, text.size() == written.size()});
}

}  // namespace freshet
