#include "server/files/file_survey.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/files/csv_survey.h"
#include "server/files/file_records.h"
#include "server/files/file_text.h"
#include "sql/types/utf8.h"
#include "wire/copy/likely_cause.h"
#include "wire/formats/json_parser.h"

namespace freshet {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kSignatureBytes = 8;
constexpr std::string_view kEncodingExample = "WITH (encoding = 'WIN1252')";

// That of UTF-32LE begins with that of UTF-16LE.
constexpr std::pair<std::string_view, std::string_view> kByteOrderMarks[] = {
    {kUtf8Mark, ""},
    {"\xff\xfe\0\0"sv, "UTF-32LE"},
    {"\0\0\xfe\xff"sv, "UTF-32BE"},
    {"\xff\xfe", "UTF-16LE"},
    {"\xfe\xff", "UTF-16BE"}};

constexpr std::pair<std::string_view, std::string_view> kBinarySignatures[] = {
    {"PK\3\4", "an .xlsx workbook or a zip archive; save the sheet as CSV, or unpack it"},
    {"\xd0\xcf\x11\xe0", "an .xls workbook; save the sheet as CSV"},
    {"\x1f\x8b", "compressed with gzip; unpack it"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it"},
    {"PAR1\x15", "in Parquet; export it as CSV or JSON"},
    {"Obj\x01", "in Avro; export it as CSV or JSON"}};

std::string CharacterSetOf(const OpenFile& open, const ListedFile& file,
                           const FileOptions& options) {
  const std::string start = open.Read(0, std::min(open.size, kSignatureBytes));
  for (const auto& [signature, kind] : kBinarySignatures) {
    if (start.starts_with(signature)) throw BadFile(file, fmt::format("it is {}", kind));
  }
  for (const auto& [mark, name] : kByteOrderMarks) {
    if (start.starts_with(mark)) return std::string(name);
  }
  return options.character_set;
}

bool IsAllAscii(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isascii); }

// A few damaged lines among good ones are only bad records.
void CheckIsUtf8(std::string_view text, const ListedFile& file, const FileOptions& options) {
  if (IsValidText(text)) return;
  const std::string_view start = text.substr(0, 2 * kSignatureBytes);
  if (4 * static_cast<size_t>(std::ranges::count(start, '\0')) > start.size()) {
    throw BadFile(file, "it is binary, or in UTF-16 without a byte order mark")
        .WithHint("Save it as UTF-8, or name its encoding, as in WITH (encoding = 'UTF-16LE').");
  }
  const CopyFormat format;
  RecordReader reader(format, RecordDialect::kLines);
  size_t valid = 0;
  std::vector<std::pair<uint64_t, std::string_view>> invalid;
  while (const std::optional<std::string_view> line = reader.Next(text, /*is_last=*/true)) {
    const bool is_damaged = line->find('\0') != std::string_view::npos ||
                            (options.is_json() && line->find('"') == std::string_view::npos);
    if (IsAllAscii(*line) || is_damaged) continue;
    if (IsValidText(*line)) {
      ++valid;
    } else {
      invalid.emplace_back(reader.line(), *line);
    }
  }
  if (invalid.size() <= valid) return;
  const auto& [number, line] = invalid.front();
  throw BadFile(file, number, "it is not valid UTF-8")
      .WithDetail(fmt::format("The line is \"{}\".", Excerpt(line, kShownLineBytes)))
      .WithHint(LikelyEncoding(line, kEncodingExample));
}

// Read in a code page, UTF-8 would silently turn é into two other characters.
void CheckIsNotUtf8(const OpenFile& open, const ListedFile& file, int64_t bytes) {
  std::string start = open.Read(0, bytes);
  if (bytes < open.size) start.resize(start.find_last_of("\r\n") + 1);
  if (IsAllAscii(start) || !IsValidText(start)) return;
  throw BadFile(file, fmt::format("it is in UTF-8, not in {}", file.character_set))
      .WithHint("Leave out the option \"encoding\".");
}

// One a line, unless the first line is not an object and yet an object starts the file.
bool IsJsonStream(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlank)));
  JsonParser parser;
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  if (text.empty() || !parser.Parse(first_line)) return false;
  const bool opens_array = text.starts_with('[');
  if (TrimPadding(first_line) == "[" || TrimPadding(first_line) == "{") return true;
  const std::optional<std::string_view> first = JsonCutter().Next(text);
  if (!first) return opens_array;
  return opens_array ? first->starts_with('{') : !parser.Parse(*first);
}

// False if `text` is too short to hold a record.
bool Examine(std::string_view text, const FileOptions& options, FileSample& sample) {
  ListedFile& file = sample.file;
  const bool is_whole_file = std::cmp_equal(text.size(), file.text_size);
  const std::string_view body = text.substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  const std::string_view lines =
      is_whole_file ? body : body.substr(0, body.find_last_of("\r\n},") + 1);
  if (file.character_set.empty()) CheckIsUtf8(lines, file, options);
  if (options.is_json()) file.is_json_stream = IsJsonStream(body);
  if (options.is_csv()) SurveyCsv(body, options, file);

  FileRecords records(options, file);
  records.Append(text);
  while (const std::optional<FileRecord> record = records.Next(/*at_end=*/false)) {
    if (!record->is_cut_short) {
      sample.records.emplace_back(record->text);
      sample.lines.push_back(record->line);
    } else if (record->text.find_first_of("\r\n") != std::string_view::npos) {
      throw BadFile(
          file, record->line,
          fmt::format("a {} in this record is never closed", options.is_csv() ? "quote" : "brace"));
    }
  }
  sample.header = records.header();
  return is_whole_file || !sample.records.empty();
}

// The last that has more than empty cells. Characters outside ASCII may come out damaged, and in
// UTF-16 or UTF-32 the zero bytes of those inside it are dropped.
std::string LastLineOf(const OpenFile& open, char delimiter) {
  constexpr int64_t kTailBytes = int64_t{16} << 10;
  const int64_t bytes = std::min(open.size, kTailBytes);
  std::string tail = open.Read(open.size - bytes, bytes);
  std::erase(tail, '\0');
  const size_t filled = tail.find_last_not_of(std::string(" \r\n") + delimiter);
  if (filled == std::string::npos) return "";
  const size_t start = tail.find_last_of("\r\n", filled) + 1;
  return tail.substr(start, tail.find_first_of("\r\n", filled) - start);
}

}  // namespace

FileSample SurveyFile(const FoundFile& found, const FileOptions& options, const FileAccess& access,
                      size_t sample_bytes, const CancelToken& cancel) {
  const OpenFile open = access.Open(found.path);
  FileSample sample{.file = {.path = found.path,
                             .name = found.name,
                             .inode = open.inode,
                             .size = open.size,
                             .fingerprint = FingerprintOf(open, open.size),
                             .delimiter = options.csv.delimiter}};
  ListedFile& file = sample.file;
  file.character_set = CharacterSetOf(open, file, options);
  if (!file.character_set.empty() && !file.character_set.starts_with("UTF-"))
    CheckIsNotUtf8(open, file, std::min(open.size, static_cast<int64_t>(sample_bytes)));
  file.text_size = MeasureText(file, open, cancel);

  FileText reader(file);
  std::string text;
  for (size_t wanted = sample_bytes; wanted <= kMaxFileRecordBytes; wanted *= 2) {
    cancel.ThrowIfCancelled();
    while (text.size() < wanted && reader.bytes_read() < open.size)
      text += reader.Next(open).value_or("");
    if (!Examine(text, options, sample)) continue;
    if (options.is_csv() && reader.bytes_read() < open.size)
      sample.last_line = LastLineOf(open, file.delimiter);
    return sample;
  }
  throw BadFile(file, fmt::format("no record ends in its first {} MB", text.size() >> 20));
}

}  // namespace freshet
