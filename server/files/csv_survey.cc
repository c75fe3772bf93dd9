#include "server/files/csv_survey.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "wire/copy/likely_cause.h"
#include "wire/formats/csv_record.h"

namespace freshet {
namespace {

// The header must be among them.
constexpr size_t kSurveyedRows = 30;

struct SurveyedRow {
  uint64_t line;
  std::vector<std::string> values;
  size_t filled = 0;
};

// The file as one delimiter would have it.
struct CsvReading {
  auto rank() const { return std::tuple(named, width > 1, agreeing, width); }

  char delimiter;
  uint64_t first_line;
  size_t named = 0;     // The fields that the first row names, or without a header has room for.
  size_t width = 0;     // Of the first row.
  size_t agreeing = 0;  // The rows of that width.
  std::optional<uint64_t> full_line_above;  // Above the header, and too full for a title.
};

// Excel's line sep=;
std::optional<char> DeclaredSeparator(std::string_view text) {
  constexpr std::string_view kKey = "sep=";
  if (text.starts_with('"')) text.remove_prefix(1);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.size() <= kKey.size() || line[kKey.size() - 1] != '=' ||
      FoldedName(line) != FoldedName(kKey))
    return std::nullopt;
  return line[kKey.size()];
}

std::vector<SurveyedRow> FirstRows(std::string_view text, const CsvOptions& csv,
                                   uint64_t first_line) {
  const CopyFormat format = CsvFormat(csv);
  RecordReader reader(format, RecordDialect::kCommonCsv);
  std::vector<SurveyedRow> rows;
  while (rows.size() < kSurveyedRows) {
    const std::optional<std::string_view> record = reader.Next(text, /*is_last=*/true);
    if (!record) break;
    SurveyedRow row{reader.first_line()};
    try {
      for (const RecordValue& value : reader.Split(*record)) {
        row.values.emplace_back(value.text);
        if (!TrimPadding(value.text).empty()) ++row.filled;
      }
    } catch (const SqlError&) {
      continue;  // It speaks for no delimiter, and is reported when it is read.
    }
    if (row.filled > 0 && row.line >= first_line) rows.push_back(std::move(row));
  }
  return rows;
}

size_t CountNamed(const SurveyedRow& row, const FileOptions& options) {
  const std::vector<std::optional<uint32_t>> places = MatchHeader(options.fields, row.values);
  return places.size() - std::ranges::count(places, std::optional<uint32_t>());
}

// The row that names the most fields. If none does: a title fills at most half as many cells as a
// typical row, so it is the first that fills more.
const SurveyedRow& FindHeader(const std::vector<SurveyedRow>& rows, const FileOptions& options) {
  const auto named = [&options](const SurveyedRow& row) { return CountNamed(row, options); };
  const SurveyedRow& best = *std::ranges::max_element(rows, {}, named);
  if (named(best) > 0) return best;

  std::vector<size_t> filled(rows.size());
  std::ranges::transform(rows, filled.begin(), &SurveyedRow::filled);
  std::ranges::sort(filled);
  const size_t typical = filled[filled.size() / 2];
  return *std::ranges::find_if(
      rows, [typical](const SurveyedRow& row) { return 2 * row.filled > typical; });
}

CsvReading TryDelimiter(std::string_view text, char delimiter, uint64_t first_line,
                        const FileOptions& options) {
  CsvOptions csv = options.csv;
  csv.delimiter = delimiter;
  const std::vector<SurveyedRow> rows = FirstRows(text, csv, first_line);
  CsvReading reading{delimiter, first_line};
  if (rows.empty()) return reading;

  const SurveyedRow& first = options.has_header ? FindHeader(rows, options) : rows.front();
  reading.width = first.values.size();
  reading.agreeing = std::ranges::count(rows, reading.width,
                                        [](const SurveyedRow& row) { return row.values.size(); });
  if (options.has_header) {
    reading.first_line = first.line;
    reading.named = CountNamed(first, options);
    const auto is_full = [&first](const SurveyedRow& row) { return row.filled >= first.filled; };
    const uint64_t full_line = std::ranges::find_if(rows, is_full)->line;
    if (full_line < first.line) reading.full_line_above = full_line;
  } else if (reading.width == options.fields.size()) {
    reading.named = reading.width;
  }
  return reading;
}

void RefuseJson(std::string_view text, const ListedFile& file) {
  const size_t quote = text.find_first_not_of("[{ \t\r\n");
  if (quote == std::string_view::npos || text[quote] != '"' || text.find('{') > quote) return;
  throw BadFile(file, "it seems to be JSON").WithHint("Use ENCODE JSON.");
}

std::string ShownHeader(std::span<const std::string> header) {
  return fmt::format("The header is: {}", Excerpt(absl::StrJoin(header, " | "), kShownLineBytes));
}

}  // namespace

void SurveyCsv(std::string_view text, const FileOptions& options, ListedFile& file) {
  RefuseJson(text, file);
  const std::optional<char> declared = DeclaredSeparator(text);
  const uint64_t first_line = declared ? 2 : 1;
  const char preferred =
      options.delimiter_is_stated ? options.csv.delimiter : declared.value_or(',');
  CsvReading best = TryDelimiter(text, preferred, first_line, options);
  for (const Separator& separator : kSeparators) {
    const bool is_taken = separator.byte == options.csv.quote ||
                          options.csv.null.find(separator.byte) != std::string::npos;
    if (is_taken || (declared && separator.byte != declared)) continue;
    const CsvReading other = TryDelimiter(text, separator.byte, first_line, options);
    if (other.width < 2 || other.rank() <= best.rank()) continue;
    if (!options.delimiter_is_stated) {
      best = other;
    } else if (other.named > best.named) {
      throw BadFile(file, fmt::format("its values seem to be separated by {}", separator.name))
          .WithHint(fmt::format("Give delimiter = {}, or leave it out.", separator.literal));
    }
  }
  if (best.full_line_above) {
    throw BadFile(
        file, *best.full_line_above,
        fmt::format("the line may be a row, but is above the header in line {}", best.first_line))
        .WithHint("Make the header the first line.");
  }
  file.delimiter = best.delimiter;
  file.first_line = best.first_line;
}

void CheckHeader(std::span<const std::string> header, const FileOptions& options,
                 const ListedFile& file) {
  const std::vector<std::optional<uint32_t>> places = MatchHeader(options.fields, header);
  if (!places.empty() &&
      std::ranges::count(places, std::optional<uint32_t>()) == std::ssize(places)) {
    throw BadFile(file, "it has no header that names the columns")
        .WithDetail(fmt::format("Line {} is: {}", file.first_line,
                                Excerpt(absl::StrJoin(header, " | "), kShownLineBytes)))
        .WithHint("To read values by position, use ENCODE CSV (without_header = 'true').");
  }
  for (size_t index = 0; index < places.size(); ++index) {
    const std::string& name = options.fields[index].name;
    const std::optional<uint32_t> place = places[index];
    if (!place) {
      throw BadFile(file, fmt::format("its header does not name column \"{}\"", name))
          .WithDetail(ShownHeader(header));
    }
    // Taking the first is no guess if the columns take the second too, as total_2.
    const std::string_view written = TrimPadding(header[*place]);
    for (uint32_t other = *place + 1; other < header.size() && !written.empty(); ++other) {
      if (TrimPadding(header[other]) != written ||
          std::ranges::count(places, std::optional(other)) > 0)
        continue;
      throw BadFile(file, fmt::format("its header names column \"{}\" twice", name))
          .WithDetail(ShownHeader(header));
    }
  }
}

}  // namespace freshet
