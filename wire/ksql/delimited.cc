#include "wire/ksql/delimited.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/types/cell.h"
#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "wire/formats/csv_record.h"
#include "wire/formats/json_column.h"
#include "wire/formats/plain_ascii.h"
#include "wire/ksql/scalars.h"

namespace freshet {
namespace {

bool EndsLine(char character) { return character == '\n' || character == '\r'; }

}  // namespace

const DecodeFault* KsqlDelimitedDecoder::Add(std::string_view message) {
  try {
    Split(message);
  } catch (const SqlError& error) {
    return rows_.Break("invalid DELIMITED record: " + error.message());
  }
  size_t field = 0;
  try {
    for (; field < values_.size(); ++field) {
      if (values_[field].empty()) {
        rows_.builder(field).AppendNull();
      } else {
        ParseKsqlScalar(values_[field], rows_.builder(field));
      }
    }
  } catch (const SqlError& error) {
    return rows_.BreakAt(field, fmt::format("\"{}\"", values_[field]), error.message());
  }
  rows_.Keep();
  return nullptr;
}

void KsqlDelimitedDecoder::Split(std::string_view line) {
  if (!IsAsciiWithoutNul(line)) CheckValidText(line);
  if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
  while (!line.empty() && EndsLine(line.front())) line.remove_prefix(1);
  while (!line.empty() && EndsLine(line.back())) line.remove_suffix(1);
  // One NULL is written as no bytes at all.
  if (line.empty() && rows_.width() > 1) ThrowMisfit("it is empty");
  values_.clear();
  unquoted_.clear();
  unquoted_.reserve(line.size());  // So that it never moves.
  const auto ends_value = [this](char next) { return next == delimiter_ || EndsLine(next); };
  for (; values_.size() < rows_.width(); line.remove_prefix(1)) {
    if (line.starts_with('"')) {
      values_.push_back(TakeQuoted(line));
    } else {
      values_.emplace_back(line.begin(), std::ranges::find_if(line, ends_value));
      line.remove_prefix(values_.back().size());
    }
    if (line.empty()) {
      if (values_.size() == rows_.width()) return;
      ThrowMisfit(fmt::format("it has {} of {} values, when split at '{}'", values_.size(),
                              rows_.width(), delimiter_));
    }
    if (EndsLine(line.front())) ThrowMisfit("there is a line break outside quotes");
    if (line.front() != delimiter_)
      ThrowMisfit(fmt::format("value {} goes on after its closing quote", values_.size()));
  }
  ThrowMisfit(fmt::format("it has more values than the {} declared", rows_.width()));
}

std::string_view KsqlDelimitedDecoder::TakeQuoted(std::string_view& rest) {
  const size_t start = unquoted_.size();
  while (true) {
    const size_t quote = rest.find('"', 1);
    if (quote == std::string_view::npos)
      ThrowMisfit(fmt::format("value {} has a quote that is never closed", values_.size() + 1));
    unquoted_ += rest.substr(1, quote - 1);
    rest.remove_prefix(quote + 1);
    if (!rest.starts_with('"')) break;
    unquoted_ += '"';
  }
  while (!rest.empty() && rest.front() != delimiter_ && absl::ascii_isblank(rest.front()))
    rest.remove_prefix(1);
  return std::string_view(unquoted_).substr(start);
}

void KsqlDelimitedEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  for (const Column& column : rows.columns) {
    const bool is_first = &column == rows.columns.data();
    if (!is_first) out += delimiter_;
    const Cell cell = CellAt(column, row, cell_);
    if (!cell) continue;
    text_.clear();
    AppendKsqlScalar(column.type(), *cell, text_);
    if (!NeedsQuotes(text_, is_first)) {
      out += text_;
      continue;
    }
    out += '"';
    for (const char character : text_) out.append(character == '"' ? 2 : 1, character);
    out += '"';
  }
}

bool KsqlDelimitedEncoder::NeedsQuotes(std::string_view text, bool is_first) const {
  if (text.empty()) return is_first;
  const auto is_special = [this](char character) {
    return character == delimiter_ || character == '"' || EndsLine(character);
  };
  return (is_first && !absl::ascii_isalnum(text.front())) ||
         static_cast<uint8_t>(text.front()) <= '#' || static_cast<uint8_t>(text.back()) <= ' ' ||
         std::ranges::any_of(text, is_special);
}

}  // namespace freshet
