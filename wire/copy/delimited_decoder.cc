#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/text_format.h"
#include "sql/types/utf8.h"
#include "wire/copy/copy_decoder.h"
#include "wire/copy/likely_cause.h"
#include "wire/copy/record_reader.h"
#include "wire/copy/transcoder.h"

namespace freshet {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// PostgreSQL shows as much of a line or a value.
constexpr size_t kMaxShownBytes = 100;

// A title may push the header down this far.
constexpr uint64_t kMaxHeaderLine = 10;

std::string Shown(std::string_view text) {
  return fmt::format("\"{}{}\"", MakePrintable(TruncateToBytes(text, kMaxShownBytes)),
                     text.size() > kMaxShownBytes ? "..." : "");
}

class DelimitedDecoder final : public CopyDecoder {
 public:
  DelimitedDecoder(CopyFormat format, std::string name)
      : CopyDecoder(std::move(format), std::move(name)),
        reader_(format_),
        expects_header_(format_.header != CopyFormat::Header::kNone) {
    if (!format_.encoding.empty())
      transcoder_.emplace(format_.encoding, Transcoder::Direction::kToUtf8);
  }

  void Append(std::string_view bytes) override {
    if (transcoder_) {
      transcoder_->Convert(bytes, buffer_);
    } else {
      buffer_ += bytes;
    }
  }

  std::string PlaceOfRow(size_t row, bool with_text) const override {
    const Place& place = places_[row];
    std::string line = PlaceOfLine(place.line);
    if (!with_text) return line;
    return line + ": " + Shown(std::string_view(buffer_).substr(place.offset, place.size));
  }

  std::string PlaceOfNext() const override { return PlaceOfLine(last_line_ + 1); }

 private:
  struct Place {
    uint64_t line;
    size_t offset;  // In the buffer.
    size_t size;
  };

  bool ReadRow(std::string_view& bytes) override;
  std::optional<std::string_view> NextRecord(std::string_view& bytes);
  void SkipAfterEnd(std::string_view& bytes);
  bool ReadRecord(std::string_view record);
  void MatchHeader() const;
  void WarnIfReordered(std::string_view header);
  void AddValues();
  void CheckSeparator(std::string_view first_row);
  void WarnIfSuspect(std::string_view record);
  void Warn(std::string message, std::string hint, uint64_t line);
  SqlError MissingData(size_t column) const;
  SqlError Explain(SqlError error, std::string_view record) const;
  void CheckEncoding(std::string_view record) const;

  RecordReader reader_;
  std::optional<Transcoder> transcoder_;
  bool at_start_ = true;
  bool expects_header_;
  std::string header_;         // Until the first row.
  bool has_read_row_ = false;  // Other than an empty one.
  bool has_warned_of_empty_row_ = false;
  bool has_warned_of_quote_ = false;
  bool has_ignored_data_ = false;
  uint64_t last_line_ = 0;
  std::optional<uint64_t> blank_line_;  // The first of those that may turn out to end the data.
  std::vector<Place> places_;

  // Of the record at hand.
  std::span<const RecordValue> values_;
  std::optional<size_t> converting_;
};

bool DelimitedDecoder::ReadRow(std::string_view& bytes) {
  while (const std::optional<std::string_view> record = NextRecord(bytes)) {
    // With one column, an empty line is a row.
    if (record->empty() && format_.is_csv() && columns_.size() > 1 && !expects_header_) {
      blank_line_ = blank_line_.value_or(reader_.line());
      continue;
    }
    if (blank_line_) {
      throw MissingData(1)
          .WithHint("The line is empty, and more lines follow. Remove it.")
          .WithContext(PlaceOfLine(*blank_line_) + ": \"\"");
    }
    try {
      if (ReadRecord(*record)) return true;
    } catch (const SqlError& error) {
      throw Explain(error, *record);
    }
  }
  return false;
}

std::optional<std::string_view> DelimitedDecoder::NextRecord(std::string_view& bytes) {
  const bool is_stuck =
      transcoder_ && (transcoder_->failed() || (is_complete_ && transcoder_->has_remainder()));
  const bool is_last = is_complete_ && !is_stuck;
  if (at_start_ && (is_last || is_stuck || bytes.size() >= kByteOrderMark.size() ||
                    !kByteOrderMark.starts_with(bytes))) {
    if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
    at_start_ = false;
  }
  if (at_start_) return std::nullopt;

  std::optional<std::string_view> record;
  try {
    record = reader_.Next(bytes, is_last);
  } catch (const SqlError& error) {
    throw SqlError(error).WithContext(PlaceOfLine(reader_.line()));
  }
  if (record) {
    last_line_ = reader_.line();
  } else if (reader_.ended()) {
    SkipAfterEnd(bytes);
  } else if (transcoder_ && is_stuck) {
    throw transcoder_->Failure().WithContext(PlaceOfNext());
  }
  return record;
}

void DelimitedDecoder::SkipAfterEnd(std::string_view& bytes) {
  if (!has_ignored_data_ && bytes.find_first_not_of("\r\n") != std::string_view::npos) {
    has_ignored_data_ = true;
    warnings_.push_back(SqlError(SqlState::kWarning, R"(data after the end marker "\." is ignored)")
                            .WithContext(PlaceOfLine(reader_.line())));
  }
  bytes.remove_prefix(bytes.size());
}

bool DelimitedDecoder::ReadRecord(std::string_view record) {
  values_ = {};
  if (expects_header_) {
    CheckValidText(record);
    if (format_.header == CopyFormat::Header::kMatch) {
      values_ = reader_.Split(record);
      MatchHeader();
    } else {
      WarnIfReordered(record);
      header_ = record;
    }
    expects_header_ = false;
    return false;
  }
  if (!record.empty() || !columns_.empty()) values_ = reader_.Split(record);
  AddValues();
  if (!header_.empty()) CheckSeparator(record);
  WarnIfSuspect(record);
  if (rows_ == 0) places_.clear();
  places_.push_back(
      {reader_.line(), static_cast<size_t>(record.data() - buffer_.data()), record.size()});
  return true;
}

void DelimitedDecoder::MatchHeader() const {
  if (values_.size() != columns_.size()) {
    throw BadFormat(fmt::format("wrong number of fields in header line: got {}, expected {}",
                                values_.size(), columns_.size()));
  }
  for (size_t index = 0; index < values_.size(); ++index) {
    const RecordValue& value = values_[index];
    const std::string& name = format_.columns[index].name;
    if (!value.is_null && value.text == name) continue;
    const std::string got = value.is_null ? fmt::format("null value (\"{}\")", format_.null)
                                          : fmt::format("\"{}\"", MakePrintable(value.text));
    throw BadFormat(
        fmt::format("column name mismatch in header line field {}: got {}, expected \"{}\"",
                    index + 1, got, name));
  }
}

// Values would then land in the wrong columns, silently if the types allow it.
void DelimitedDecoder::WarnIfReordered(std::string_view header) {
  if (!IsReorderedHeader(reader_.Split(header), format_)) return;
  Warn("the header names the columns in another order than COPY reads them",
       "List the columns after the table, in the order of the file.", reader_.line());
}

void DelimitedDecoder::AddValues() {
  if (values_.size() > columns_.size()) throw BadFormat("extra data after last expected column");
  for (size_t index = 0; index < values_.size(); ++index) {
    const RecordValue& value = values_[index];
    const CopyColumn& column = format_.columns[index];
    const bool is_null =
        value.is_null ? !column.force_not_null : column.force_null && value.text == format_.null;
    converting_ = index;
    if (is_null) {
      columns_[index].AppendNull();
    } else {
      ParseText(value.text, columns_[index]);
    }
  }
  converting_.reset();
  if (values_.size() < columns_.size()) throw MissingData(values_.size());
}

void DelimitedDecoder::CheckSeparator(std::string_view first_row) {
  std::string hint = SeparatorOfBoth(std::exchange(header_, {}), first_row, format_);
  if (hint.empty()) return;
  values_ = {};  // They suggest no other cause.
  throw BadFormat("the header and the first row have another separator than COPY expects")
      .WithHint(std::move(hint));
}

// Of rows that PostgreSQL loads too, though the file hardly means them so.
void DelimitedDecoder::WarnIfSuspect(std::string_view record) {
  const bool has_several = columns_.size() > 1;
  if (has_several && record.size() + 1 == columns_.size() && format_.is_csv()) {
    if (std::exchange(has_warned_of_empty_row_, true)) return;
    return Warn("a line of nothing but separators was read as a row",
                "Spreadsheets save an empty row so. Later ones bring no warning.", reader_.line());
  }
  has_read_row_ = true;
  if (reader_.joined_lines() && !std::exchange(has_warned_of_quote_, true)) {
    Warn("a quote in the middle of a value joined several lines into one row",
         "Put a value that has a quote in quotes, and write that quote twice.",
         reader_.first_line());
  }
  // Columns of text take a header as readily as a row.
  if (has_several && reader_.line() <= kMaxHeaderLine && LooksLikeHeader(values_, format_)) {
    Warn("a line that names the columns was read as a row",
         "HEADER skips the first line of the file, and only that.", reader_.line());
  }
}

void DelimitedDecoder::Warn(std::string message, std::string hint, uint64_t line) {
  warnings_.push_back(SqlError(SqlState::kWarning, std::move(message))
                          .WithHint(std::move(hint))
                          .WithContext(PlaceOfLine(line)));
}

SqlError DelimitedDecoder::MissingData(size_t column) const {
  return BadFormat(fmt::format("missing data for column \"{}\"", format_.columns[column].name));
}

SqlError DelimitedDecoder::Explain(SqlError error, std::string_view record) const {
  CheckEncoding(record);
  std::string place = PlaceOfLine(reader_.line());
  std::string_view shown = record;
  if (converting_) {
    place += ", column " + format_.columns[*converting_].name;
    shown = values_[*converting_].text;
    CheckEncoding(shown);
  }
  std::string hint = error.hint();
  if (!values_.empty()) {
    std::string cause = LikelyCause({record, values_, converting_, !has_read_row_}, format_);
    if (!cause.empty()) hint = std::move(cause);
  }
  return std::move(error).WithHint(std::move(hint)).WithContext(place + ": " + Shown(shown));
}

// Only values of text are checked as they are read, since no other type takes a bad byte.
void DelimitedDecoder::CheckEncoding(std::string_view record) const {
  try {
    CheckValidText(record);
  } catch (const SqlError& invalid) {
    const auto bad = std::ranges::find_if_not(values_, IsValidText, &RecordValue::text);
    const auto index = static_cast<size_t>(bad - values_.begin());
    std::string detail;
    if (bad != values_.end() && index < columns_.size()) {
      detail = fmt::format("The value for column \"{}\" is {}.", format_.columns[index].name,
                           Shown(bad->text));
    }
    throw SqlError(invalid)
        .WithDetail(std::move(detail))
        .WithHint(LikelyEncoding(record))
        .WithContext(PlaceOfLine(reader_.line()));
  }
}

}  // namespace

std::unique_ptr<CopyDecoder> NewDelimitedDecoder(CopyFormat format, std::string name) {
  return std::make_unique<DelimitedDecoder>(std::move(format), std::move(name));
}

}  // namespace freshet
