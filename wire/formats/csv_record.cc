#include "wire/formats/csv_record.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/types/utf8.h"
#include "wire/copy/likely_cause.h"
#include "wire/formats/field_names.h"

namespace freshet {

CopyFormat CsvFormat(const CsvOptions& options) {
  return {.kind = CopyFormat::Kind::kCsv,
          .delimiter = options.delimiter,
          .quote = options.quote,
          .escape = options.quote,
          .null = options.null};
}

CsvSplitter::CsvSplitter(const CsvOptions& options)
    : format_(CsvFormat(options)),
      reader_(format_, RecordDialect::kCommonCsv),
      is_spaced_(options.header.size() > 1 &&
                 std::all_of(options.header.begin() + 1, options.header.end(),
                             [](const std::string& name) { return name.starts_with(' '); })) {}

std::span<const RecordValue> CsvSplitter::Split(std::string_view record) {
  if (record.starts_with(kUtf8Mark)) record.remove_prefix(kUtf8Mark.size());
  if (record.ends_with('\n')) record.remove_suffix(1);
  if (record.ends_with('\r')) record.remove_suffix(1);
  const std::span<const RecordValue> values = reader_.SplitAlone(record);
  if (!is_spaced_) return values;

  unspaced_.assign(values.begin(), values.end());
  for (RecordValue& value : std::span(unspaced_).subspan(1)) {
    if (!value.is_plain || !value.text.starts_with(' ')) continue;
    value.text.remove_prefix(1);
    value.is_null = value.text == format_.null;
  }
  return unspaced_;
}

std::string_view TrimPadding(std::string_view value) {
  constexpr std::string_view kPadding = " \t";
  const size_t first = value.find_first_not_of(kPadding);
  if (first == std::string_view::npos) return {};
  return value.substr(first, value.find_last_not_of(kPadding) + 1 - first);
}

std::vector<std::string> NamesOfHeader(std::span<const std::string> header) {
  std::vector<std::string> names;
  names.reserve(header.size());
  std::set<std::string> taken;
  for (const std::string& written : header) {
    std::string stem = MakePrintable(TrimPadding(written));
    if (stem.empty()) stem = fmt::format("column_{}", names.size() + 1);
    std::string name(TruncateToBytes(stem, kMaxFieldNameBytes));
    for (int repeat = 2; !taken.insert(name).second; ++repeat) {
      const std::string suffix = fmt::format("_{}", repeat);
      name = std::string(TruncateToBytes(stem, kMaxFieldNameBytes - suffix.size())) + suffix;
    }
    names.push_back(std::move(name));
  }
  return names;
}

std::vector<std::optional<uint32_t>> MatchHeader(std::span<const MessageField> fields,
                                                 std::span<const std::string> header) {
  const std::vector<std::string> names = NamesOfHeader(header);
  std::vector<std::optional<uint32_t>> places(fields.size());
  std::vector<bool> is_taken(names.size());
  const auto match_by = [&](const auto& find_field) {
    for (uint32_t place = 0; place < names.size(); ++place) {
      const std::optional<uint32_t> field = find_field(names[place]);
      if (is_taken[place] || !field || places[*field]) continue;
      places[*field] = place;
      is_taken[place] = true;
    }
  };

  FieldNames by_name;
  absl::flat_hash_map<std::string, uint32_t> by_letters;
  for (uint32_t field = 0; field < fields.size(); ++field) {
    by_name.AddColumn(fields[field].name);
    by_letters.emplace(FoldedName(fields[field].name), field);
  }
  by_letters.erase("");
  for (const bool exact : {true, false}) {
    match_by([&](const std::string& name) {
      const std::optional<FieldMatch> match = by_name.FindText(name);
      return match && match->exact == exact ? std::optional(match->column) : std::nullopt;
    });
  }
  match_by([&](const std::string& name) {
    const auto found = by_letters.find(FoldedName(name));
    return found == by_letters.end() ? std::nullopt : std::optional(found->second);
  });
  return places;
}

}  // namespace freshet
