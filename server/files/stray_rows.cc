#include "server/files/stray_rows.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "server/files/file_records.h"
#include "wire/copy/likely_cause.h"
#include "wire/formats/inference.h"

namespace freshet {
namespace {

// As FoldedName gives them.
constexpr std::array<std::string_view, 12> kTotalLabels = {
    "total",  "totals",         "grandtotal", "subtotal", "sum",          "summe",
    "gesamt", "gesamtergebnis", "totaal",     "totale",   "totalgeneral", "somme"};

using Cells = std::vector<std::string>;  // Trimmed, and empty for NULL.

Cells CellsOf(std::string_view record, CsvSplitter& splitter) {
  Cells cells;
  try {
    for (const RecordValue& value : splitter.Split(record))
      cells.emplace_back(value.is_null ? "" : TrimPadding(value.text));
  } catch (const SqlError&) {
    return {};  // It is reported when it is read.
  }
  return cells;
}

bool IsTypedCell(const std::string& cell) {
  return !cell.empty() && TypeOfCsvValue(cell) != TypeId::kText;
}

// What the other rows have in one column.
struct CellCensus {
  CellCensus(std::span<const Cells> rows, size_t column) {
    for (const Cells& row : rows) {
      if (column >= row.size() || row[column].empty()) continue;
      ++filled;
      if (IsTypedCell(row[column])) ++typed;
    }
  }

  size_t filled = 0;
  size_t typed = 0;
};

bool HasUnusualGap(const Cells& row, std::span<const Cells> others) {
  for (size_t column = 0; column < row.size(); ++column) {
    if (row[column].empty() && CellCensus(others, column).filled == others.size()) return true;
  }
  return false;
}

// It holds no number or date, but words where the rows below it have nothing else. One such word
// in a full row may be a missing value, such as N/A.
bool IsLabelRow(const Cells& row, std::span<const Cells> below) {
  if (std::ranges::any_of(row, IsTypedCell)) return false;
  size_t labels = 0;
  for (size_t column = 0; column < row.size(); ++column) {
    const CellCensus census(below, column);
    if (!row[column].empty() && census.typed == census.filled && census.typed > 1) ++labels;
  }
  return labels > 1 || (labels == 1 && HasUnusualGap(row, below));
}

// It holds numbers and a label, which no row above has in that place, and nothing else.
bool IsLabelledTotal(const Cells& row, std::span<const Cells> above) {
  const auto is_word = [](const std::string& cell) { return !cell.empty() && !IsTypedCell(cell); };
  if (std::ranges::count_if(row, is_word) != 1 || std::ranges::none_of(row, IsTypedCell))
    return false;
  const auto column = static_cast<size_t>(std::ranges::find_if(row, is_word) - row.begin());
  if (std::ranges::count(kTotalLabels, FoldedName(row[column])) == 0) return false;
  return std::ranges::none_of(above, [&](const Cells& other) {
    return column < other.size() && other[column] == row[column];
  });
}

std::optional<double> NumberInCell(const Cells& row, size_t column) {
  double number = 0;
  if (column >= row.size() || !absl::SimpleAtod(row[column], &number)) return std::nullopt;
  return number;
}

// Each of its numbers is the sum of those above, whatever its label. With fewer than three of
// them, or in one column of a full row, that may well be chance.
bool HoldsSums(const Cells& row, std::span<const Cells> above) {
  constexpr size_t kLeastTerms = 3;
  constexpr double kTolerance = 1e-9;
  size_t sums = 0;
  for (size_t column = 0; column < row.size(); ++column) {
    const std::optional<double> total = NumberInCell(row, column);
    if (!total) continue;
    double sum = 0;
    size_t terms = 0;
    for (const Cells& other : above) {
      const double term = NumberInCell(other, column).value_or(0);
      sum += term;
      if (term != 0) ++terms;
    }
    if (!(std::abs(sum - *total) <= kTolerance * std::abs(*total))) return false;
    if (terms >= kLeastTerms) ++sums;
  }
  return sums > 1 || (sums == 1 && HasUnusualGap(row, above));
}

SqlError WithStrayRow(SqlError error, std::string_view record) {
  return std::move(error)
      .WithDetail(fmt::format("The line is: {}", Excerpt(record, kShownLineBytes)))
      .WithHint("Remove it. If it is data, say WITH (all_rows = 'true').");
}

}  // namespace

void CheckHasNoStrayRows(const FileSample& sample, const FileOptions& options) {
  if (options.all_rows || sample.records.size() < 2) return;
  CsvOptions csv = CsvOptionsOfFile(options, sample.file);
  csv.header = sample.header;
  CsvSplitter splitter(csv);
  const size_t others = sample.records.size() - (sample.last_line ? 0 : 1);
  std::vector<Cells> rows;
  rows.reserve(others + 1);
  for (size_t record = 0; record < others; ++record)
    rows.push_back(CellsOf(sample.records[record], splitter));

  const std::string& last = sample.last_line ? *sample.last_line : sample.records.back();
  Cells last_row = CellsOf(last, splitter);
  if (IsLabelledTotal(last_row, rows) || HoldsSums(last_row, rows))
    throw WithStrayRow(BadFile(sample.file, "its last line seems to be a row of totals"), last);

  rows.push_back(std::move(last_row));
  if (options.has_header && IsLabelRow(rows.front(), std::span(rows).subspan(1))) {
    throw WithStrayRow(BadFile(sample.file, sample.lines.front(),
                               "the line seems to hold units or a second row of the header"),
                       sample.records.front());
  }
}

}  // namespace freshet
