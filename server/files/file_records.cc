#include "server/files/file_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wire/formats/json_parser.h"

namespace freshet {
namespace {

std::string_view WithoutTrailingBlanks(std::string_view text) {
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

}  // namespace

CsvOptions CsvOptionsOfFile(const FileOptions& options, const ListedFile& file) {
  CsvOptions csv = options.csv;
  csv.delimiter = file.delimiter;
  return csv;
}

FileRecords::FileRecords(const FileOptions& options, const ListedFile& file)
    : options_(options),
      file_(file),
      format_(CsvFormat(CsvOptionsOfFile(options, file))),
      lines_(format_, options.is_csv() ? RecordDialect::kCommonCsv : RecordDialect::kLines),
      splitter_(CsvOptionsOfFile(options, file)),
      filler_(" \t\x1a") {  // The last is how DOS marked the end of a file.
  if (options.is_csv()) filler_ += {format_.delimiter, format_.quote};
}

void FileRecords::Append(std::string_view text) {
  base_ += static_cast<int64_t>(start_);
  buffer_.erase(0, std::exchange(start_, 0));
  if (buffer_.size() > kMaxFileRecordBytes) {
    throw BadFile(file_, file_.is_json_stream ? values_.first_line() : lines_.first_line(),
                  fmt::format("the record is longer than {} MB, or has a quote or a brace that is "
                              "never closed",
                              kMaxFileRecordBytes >> 20));
  }
  buffer_ += text;
  if (base_ == 0 && buffer_.starts_with(kUtf8Mark)) start_ = kUtf8Mark.size();
}

void FileRecords::ReleaseMemory() {
  Append({});
  buffer_.shrink_to_fit();
}

std::optional<FileRecord> FileRecords::Next(bool at_end) {
  if (base_ == 0 && !buffer_.empty() && buffer_.size() < kUtf8Mark.size() &&
      kUtf8Mark.starts_with(buffer_))
    return std::nullopt;
  for (;;) {
    const bool was_past_listed_size = is_past_listed_size_;
    std::optional<FileRecord> record = Cut();
    if (!record) record = CutUnended(at_end);
    if (record && IsData(*record)) return record;
    if (!record && was_past_listed_size == is_past_listed_size_) return std::nullopt;
  }
}

// At first this stops where the file did when it was listed.
std::string_view FileRecords::Pending() const {
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  if (is_past_listed_size_) return rest;
  return rest.substr(0,
                     std::max<int64_t>(0, file_.text_size - base_ - static_cast<int64_t>(start_)));
}

std::optional<FileRecord> FileRecords::Cut() {
  for (;;) {
    std::string_view rest = Pending();
    const std::optional<std::string_view> text =
        file_.is_json_stream ? values_.Next(rest) : lines_.Next(rest, /*is_last=*/false);
    start_ = static_cast<size_t>(rest.data() - buffer_.data());
    if (taken_bytes_) {
      const std::string_view added = text.value_or(rest).substr(*taken_bytes_);
      if (!(options_.is_json() ? WithoutTrailingBlanks(added) : added).empty()) {
        throw FileChanged(file_, fmt::format("has more in line {}, which had no line ending and "
                                             "was read as a whole record",
                                             lines_.first_line()));
      }
    }
    if (!text) return std::nullopt;
    if (!std::exchange(taken_bytes_, std::nullopt))
      return RecordOf(*text, base_ + static_cast<int64_t>(start_));
  }
}

std::optional<FileRecord> FileRecords::CutUnended(bool at_end) {
  const std::string_view text = Pending();
  const bool is_listed_end = !is_past_listed_size_ && size() >= file_.text_size;
  is_past_listed_size_ = is_past_listed_size_ || is_listed_end;
  if (text.empty() || taken_bytes_) return std::nullopt;
  if (!is_listed_end && !(at_end && options_.is_json())) return std::nullopt;

  FileRecord record = RecordOf(text, base_ + static_cast<int64_t>(start_ + text.size()));
  record.is_cut_short = !IsWhole(text);
  if (!record.is_cut_short) taken_bytes_ = text.size();
  return is_listed_end || !record.is_cut_short ? std::optional(record) : std::nullopt;
}

FileRecord FileRecords::RecordOf(std::string_view text, int64_t end) const {
  if (file_.is_json_stream) return {text, end, values_.first_line()};
  if (options_.is_json()) {
    text = WithoutTrailingBlanks(text);
    if (text.ends_with('}')) end = base_ + (text.data() + text.size() - buffer_.data());
  }
  return {text, end, lines_.first_line()};
}

bool FileRecords::IsWhole(std::string_view unended) {
  if (options_.is_json())
    return WithoutTrailingBlanks(unended).ends_with('}') && !JsonParser().Parse(unended);
  if (!options_.is_csv()) return true;
  try {
    const size_t width = options_.has_header ? header_.size() : options_.fields.size();
    return splitter_.Split(unended).size() >= width;
  } catch (const SqlError&) {
    return false;
  }
}

bool FileRecords::IsData(const FileRecord& record) {
  if (options_.encoding == MessageEncoding::kText) return true;
  std::string_view text = record.text;
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  if (record.line < file_.first_line || text.find_first_not_of(filler_) == std::string_view::npos)
    return false;
  if (!options_.has_header) return true;

  // Files that were joined repeat their header. With one column, that could as well be a value.
  if (!header_.empty()) return header_.size() == 1 || text != header_text_;
  ReadHeader(record);
  header_text_ = text;
  return false;
}

void FileRecords::ReadHeader(const FileRecord& record) {
  try {
    for (const RecordValue& value : splitter_.Split(record.text)) header_.emplace_back(value.text);
  } catch (const SqlError& error) {
    throw BadFile(file_, record.line, "the header is not valid CSV: " + error.message());
  }
}

}  // namespace freshet
