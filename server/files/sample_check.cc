#include "server/files/sample_check.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/files/csv_survey.h"
#include "server/files/file_records.h"
#include "server/files/stray_rows.h"
#include "wire/copy/likely_cause.h"
#include "wire/formats/csv_decoder.h"
#include "wire/formats/field_names.h"
#include "wire/formats/inference.h"
#include "wire/formats/json_decoder.h"
#include "wire/formats/json_parser.h"
#include "wire/formats/single_value.h"

namespace freshet {
namespace {

// So many broken records condemn a file, if they are also the greater part of it.
constexpr size_t kManyBroken = 10;

// Some records of a sample, with the first as an example.
struct FaultTally {
  void Add(size_t record, const std::string& cause) {
    if (count++ > 0) return;
    first = record;
    message = cause;
  }

  size_t count = 0;
  size_t first = 0;
  std::string message;
};

SqlError SampleError(const FileSample& sample, const FaultTally& tally, std::string_view summary) {
  return BadFile(sample.file, sample.lines[tally.first], tally.message)
      .WithDetail(fmt::format("{} The record is: {}", summary,
                              Excerpt(sample.records[tally.first], kShownLineBytes)));
}

CsvOptions CsvOptionsOfSample(const FileSample& sample, const FileOptions& options) {
  CsvOptions csv = CsvOptionsOfFile(options, sample.file);
  csv.header = sample.header;
  csv.unit = options.unit;
  return csv;
}

template <typename Decoder>
void CheckDecoding(Decoder&& decoder, const FileSample& sample, const FileOptions& options) {
  FaultTally broken;
  std::vector<FaultTally> misfits(options.fields.size());
  for (size_t record = 0; record < sample.records.size(); ++record) {
    const DecodeFault* fault = decoder.Add(sample.records[record]);
    if (fault == nullptr) continue;
    if (fault->misfit_columns.empty()) broken.Add(record, fault->message);
    for (const uint32_t column : fault->misfit_columns) misfits[column].Add(record, fault->message);
  }
  const Batch rows = decoder.Finish();
  if (broken.count > rows.size() && (rows.empty() || broken.count >= kManyBroken)) {
    throw SampleError(
        sample, broken,
        fmt::format("{} of the first {} records are broken.", broken.count, sample.records.size()));
  }
  for (size_t column = 0; column < misfits.size(); ++column) {
    const FaultTally& tally = misfits[column];
    if (tally.count == 0 || (tally.count == 1 && rows.size() > 1)) continue;
    size_t row = 0;
    while (row < rows.size() && rows.columns[column].IsNull(row)) ++row;
    if (row < rows.size()) continue;
    throw SampleError(sample, tally,
                      fmt::format("No value in the first {} records fits column \"{}\".",
                                  sample.records.size(), options.fields[column].name))
        .WithHint("Mend the file, or declare the column as text and convert it in a view.");
  }
}

bool IsNumberWithComma(std::string_view value) {
  return value.find(',') != std::string_view::npos && absl::ascii_isdigit(value.back()) &&
         value.find_first_not_of("0123456789+-., ") == std::string_view::npos;
}

// As 1.234 may, and 0.125 and 1.25 may not.
bool MayGroupThousands(std::string_view value) {
  if (value.starts_with('-')) value.remove_prefix(1);
  const size_t point = value.find('.');
  return point >= 1 && point <= 3 && value.size() == point + 4 && !value.starts_with('0');
}

// How the numbers of a sample use commas and points.
struct NumberMarks {
  void Add(size_t record, std::string_view value, const std::string& column) {
    const auto describe = [&](std::string_view what) {
      return fmt::format("number \"{}\" of column \"{}\" {}", Excerpt(value, kShownLineBytes),
                         column, what);
    };
    if (IsNumberWithComma(value)) {
      commas.Add(record, describe("has a decimal comma or a thousands separator"));
    } else if (MayGroupThousands(value)) {
      groups.Add(record, describe("may have a thousands separator"));
    } else if (value.find('.') != std::string_view::npos) {
      has_decimal_point = true;
    }
  }

  FaultTally commas;
  FaultTally groups;
  bool has_decimal_point = false;
};

NumberMarks FindNumberMarks(const FileSample& sample, const FileOptions& options) {
  const CsvOptions csv = CsvOptionsOfSample(sample, options);
  const std::vector<std::optional<uint32_t>> places = MatchHeader(options.fields, csv.header);
  CsvDecoder checker(options.fields, {}, csv);
  CsvSplitter splitter(csv);
  NumberMarks marks;
  for (size_t record = 0; record < sample.records.size(); ++record) {
    if (checker.Add(sample.records[record]) != nullptr) continue;
    const std::span<const RecordValue> values = splitter.Split(sample.records[record]);
    for (uint32_t index = 0; index < options.fields.size(); ++index) {
      const MessageField& field = options.fields[index];
      if (field.type.id < TypeId::kInt16 || field.type.id > TypeId::kNumeric) continue;
      marks.Add(record, TrimPadding(values[places[index].value_or(index)].text), field.name);
    }
  }
  return marks;
}

// Where 5,50 is a number, 1.234 may be over a thousand, and would be misread without a word. Those
// are also the places where spreadsheets separate values with semicolons.
void CheckDecimalCommas(const FileSample& sample, const FileOptions& options) {
  const NumberMarks marks = FindNumberMarks(sample, options);
  const char delimiter = sample.file.delimiter;
  if (marks.commas.count >= (delimiter == ',' ? 2U : 1U)) {
    throw SampleError(sample, marks.commas, "A comma or a point in such a file could mean either.")
        .WithHint(
            "Save numbers as in 1234.5, or declare the column as text and convert it in a view.");
  }
  if (delimiter != ';' || options.delimiter_is_stated) return;
  if (marks.groups.count == 0 || marks.has_decimal_point) return;
  throw SampleError(sample, marks.groups, "Files with semicolons often group digits by points.")
      .WithHint(
          "Save numbers as in 1234.5. If they are, say ENCODE CSV (delimiter = ';') to confirm "
          "it.");
}

void CheckFirstRowIsNoHeader(const FileSample& sample, const FileOptions& options) {
  CopyFormat format;
  format.columns.reserve(options.fields.size());
  for (const MessageField& field : options.fields) format.columns.push_back({field.name});
  const CsvOptions csv = CsvOptionsOfSample(sample, options);
  if (CsvDecoder(options.fields, {}, csv).Add(sample.records.front()) != nullptr) return;
  if (!LooksLikeHeader(CsvSplitter(csv).Split(sample.records.front()), format)) return;
  throw BadFile(sample.file, sample.lines.front(),
                "the line is a header, and would be read as a row")
      .WithHint("Leave out without_header.");
}

// Every row would be all NULL.
void CheckSomeFieldMatches(const FileSample& sample, const FileOptions& options) {
  FieldNames names;
  for (const MessageField& field : options.fields) names.AddColumn(field.name);
  JsonParser parser;
  FaultTally strangers;
  for (size_t record = 0; record < sample.records.size(); ++record) {
    if (parser.Parse(sample.records[record]) || parser.members().empty()) continue;
    const auto matches = [&names](const JsonMember& member) {
      return names.Find(member.name).has_value();
    };
    if (std::ranges::any_of(parser.members(), matches)) return;
    strangers.Add(record, "no field has the name of a column");
  }
  if (strangers.count == 0 || options.fields.empty()) return;
  throw SampleError(sample, strangers, "Nor has any in the rest of the sample.")
      .WithHint(
          "Each record is an object. If they are in an array inside one, save that array "
          "alone.");
}

}  // namespace

void CheckSample(const FileSample& sample, const FileOptions& options) {
  if (!sample.header.empty()) CheckHeader(sample.header, options, sample.file);
  if (sample.records.empty()) return;
  std::vector<uint32_t> all(options.fields.size());
  std::iota(all.begin(), all.end(), 0);
  if (options.is_json()) {
    CheckSomeFieldMatches(sample, options);
    CheckDecoding(JsonDecoder(options.fields, all, options.unit), sample, options);
  } else if (options.is_csv()) {
    if (!options.has_header) CheckFirstRowIsNoHeader(sample, options);
    CheckHasNoStrayRows(sample, options);
    CheckDecimalCommas(sample, options);
    CheckDecoding(CsvDecoder(options.fields, all, CsvOptionsOfSample(sample, options)), sample,
                  options);
  } else {
    CheckDecoding(TextDecoder(options.fields, all, options.unit), sample, options);
  }
}

void CheckHeaderIsNoRow(const FileSample& sample, const FileOptions& options) {
  if (options.header_is_stated) return;
  for (const std::string& name : NamesOfHeader(sample.header)) {
    if (TypeOfCsvValue(name) == TypeId::kText) continue;
    throw BadFile(
        sample.file, sample.file.first_line,
        fmt::format("the line seems to be a row rather than a header, as it holds {}", name))
        .WithHint(
            "If it is the header, use ENCODE CSV (without_header = 'false'). If there is "
            "none, list the columns and use (without_header = 'true').");
  }
}

}  // namespace freshet
