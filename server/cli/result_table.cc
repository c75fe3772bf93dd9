#include "server/cli/result_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <span>
#include <system_error>
#include <utility>

#include "sql/types/utf8.h"

namespace freshet {
namespace {

constexpr size_t kMaxHeldBytes = size_t{1} << 20;

// One long value does not push every other row's columns off the screen.
constexpr size_t kMaxPaddedWidth = 100;

// The OIDs of bigint, smallint, integer, real, double precision and numeric.
constexpr uint32_t kNumberOids[] = {20, 21, 23, 700, 701, 1700};

// A value comes from a topic, so it must neither break the table nor command the terminal.
std::string WithControlsEscaped(std::string_view text) {
  std::string shown;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (byte == '\n') {
      shown += "\\n";
    } else if (byte < ' ' || byte == 0x7F) {
      shown += fmt::format("\\x{:02X}", byte);
    } else if (byte == 0xC2 && at + 1 < text.size() && static_cast<uint8_t>(text[at + 1]) < 0xA0) {
      shown += fmt::format("\\u{:04X}", static_cast<uint8_t>(text[++at]));
    } else {
      shown += text[at];
    }
  }
  return shown;
}

}  // namespace

void PrintOutput(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  throw SqlError(SqlState::kIoError, fmt::format("could not write the output: {}",
                                                 std::generic_category().message(errno)));
}

ResultTable::ResultTable(const std::vector<pg::ResultColumn>& columns) : widths_(columns.size()) {
  Cells heading;
  for (const pg::ResultColumn& column : columns) {
    is_number_.push_back(std::ranges::count(kNumberOids, column.type_oid) > 0);
    heading.push_back(WithControlsEscaped(column.name));
  }
  Hold(std::move(heading));
}

void ResultTable::Add(const pg::ResultRow& row) {
  Cells cells(widths_.size());
  for (size_t column = 0; column < cells.size(); ++column)
    cells[column] = row.IsNull(column) ? "NULL" : WithControlsEscaped(row.Text(column));
  Hold(std::move(cells));
  ++rows_;
  if (held_bytes_ > kMaxHeldBytes) Flush();
}

void ResultTable::Hold(Cells cells) {
  held_bytes_ += sizeof(Cells);
  for (size_t column = 0; column < cells.size(); ++column) {
    const size_t width = std::min(CountCharacters(cells[column]), kMaxPaddedWidth);
    widths_[column] = std::max(widths_[column], width);
    held_bytes_ += sizeof(std::string) + cells[column].size();
  }
  held_.push_back(std::move(cells));
}

std::string ResultTable::Line(const Cells& cells, bool is_heading) const {
  std::string line;
  for (size_t column = 0; column < cells.size(); ++column) {
    const size_t width = widths_[column];
    const std::string padding(width - std::min(width, CountCharacters(cells[column])), ' ');
    line += column == 0 ? " " : " | ";
    if (is_number_[column] && !is_heading) {
      line += padding + cells[column];
    } else {
      line += column + 1 < cells.size() ? cells[column] + padding : cells[column];
    }
  }
  return line + '\n';
}

void ResultTable::Flush() {
  std::string text;
  std::span<const Cells> rows = held_;
  if (!std::exchange(has_printed_heading_, true)) {
    text = Line(rows.front(), /*is_heading=*/true);
    rows = rows.subspan(1);
    for (size_t column = 0; column < widths_.size(); ++column)
      text.append(column == 0 ? "" : "+").append(widths_[column] + 2, '-');
    text += '\n';
  }
  for (const Cells& cells : rows) text += Line(cells, /*is_heading=*/false);
  held_.clear();
  held_bytes_ = 0;
  PrintOutput(text);
}

void ResultTable::Finish() {
  Flush();
  PrintOutput(fmt::format("({} {})\n\n", rows_, rows_ == 1 ? "row" : "rows"));
}

}  // namespace freshet
