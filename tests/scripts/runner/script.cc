#include "tests/scripts/runner/script.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace freshet::scripts {
namespace {

constexpr std::string_view kRowsFollow = "----";
constexpr size_t kSqlStateLength = 5;

using Lines = std::vector<std::string>;

[[noreturn]] void Reject(const Record& record, std::string_view cause) {
  throw std::runtime_error(fmt::format("line {}: {}", record.line, cause));
}

std::string NextWord(std::istream& words) {
  std::string word;
  words >> word;
  return word;
}

std::string Rest(std::istream& words) {
  std::string rest;
  std::getline(words >> std::ws, rest);
  return rest;
}

void ParseStatementHeading(std::istream& words, Record& record) {
  const std::string outcome = NextWord(words);
  if (outcome == "ok") {
    record.kind = RecordKind::kOk;
  } else if (outcome == "error") {
    record.kind = RecordKind::kError;
    record.sqlstate = NextWord(words);
    if (record.sqlstate.size() != kSqlStateLength) Reject(record, "expected a SQLSTATE");
  } else {
    Reject(record, R"(expected "ok" or "error")");
  }
  record.text = Rest(words);
}

void ParseQueryHeading(std::istream& words, Record& record) {
  record.kind = RecordKind::kQuery;
  record.text = NextWord(words);
  for (std::string option; words >> option;) {
    if (option == "rowsort") {
      record.sorts_rows = true;
    } else if (option == "names") {
      record.names_columns = true;
    } else {
      Reject(record, fmt::format("unknown option \"{}\"", option));
    }
  }
}

void ParseHeading(const std::string& heading, Record& record) {
  std::istringstream words(heading);
  const std::string keyword = NextWord(words);
  if (keyword == "statement") {
    ParseStatementHeading(words, record);
  } else if (keyword == "query") {
    ParseQueryHeading(words, record);
  } else if (keyword == "notice" || keyword == "connection") {
    record.kind = keyword == "notice" ? RecordKind::kNotice : RecordKind::kConnection;
    record.text = Rest(words);
    if (record.text.empty()) Reject(record, fmt::format("expected text after \"{}\"", keyword));
  } else if (heading == "restart") {
    record.kind = RecordKind::kRestart;
  } else {
    Reject(record, fmt::format("unknown record \"{}\"", heading));
  }
}

void ParseBody(const Lines& body, Record& record) {
  const auto divider = std::ranges::find(body, kRowsFollow);
  const bool has_rows = divider != body.end();
  record.sql = absl::StrJoin(body.begin(), divider, "\n");
  if (has_rows) record.rows.assign(divider + 1, body.end());

  const bool is_query = record.kind == RecordKind::kQuery;
  const bool takes_sql =
      is_query || record.kind == RecordKind::kOk || record.kind == RecordKind::kError;
  if (takes_sql && record.sql.empty()) Reject(record, "expected SQL");
  if (!takes_sql && !body.empty()) Reject(record, "expected an empty line");
  if (has_rows != is_query) Reject(record, "a query, and nothing else, has a line of four dashes");
}

std::string FormatStatement(const std::string& heading, const Record& record) {
  return fmt::format("{}\n{}\n", std::string(absl::StripAsciiWhitespace(heading)), record.sql);
}

std::string FormatQuery(const Record& record) {
  std::string text =
      fmt::format("query {}{}{}\n{}\n{}\n", record.text, record.sorts_rows ? " rowsort" : "",
                  record.names_columns ? " names" : "", record.sql, kRowsFollow);
  for (const std::string& row : record.rows) text += row + '\n';
  return text;
}

}  // namespace

std::vector<Record> ParseScript(std::istream& input) {
  Lines lines;
  for (std::string line; std::getline(input, line);) lines.push_back(line);

  std::vector<Record> records;
  for (auto next = lines.begin(); next != lines.end();) {
    Record& record = records.emplace_back();
    for (; next != lines.end() && (next->empty() || next->starts_with('#')); ++next) {
      record.comments += *next + '\n';
    }
    if (next == lines.end()) break;

    record.line = static_cast<int>(next - lines.begin()) + 1;
    const auto end = std::find(next, lines.end(), "");
    ParseHeading(*next, record);
    ParseBody(Lines(next + 1, end), record);
    next = end;
  }
  return records;
}

std::string FormatRecord(const Record& record) {
  switch (record.kind) {
    case RecordKind::kOk:
      return FormatStatement("statement ok " + record.text, record);
    case RecordKind::kError:
      return FormatStatement(fmt::format("statement error {} {}", record.sqlstate, record.text),
                             record);
    case RecordKind::kQuery:
      return FormatQuery(record);
    case RecordKind::kNotice:
      return fmt::format("notice {}\n", record.text);
    case RecordKind::kConnection:
      return fmt::format("connection {}\n", record.text);
    case RecordKind::kRestart:
      return "restart\n";
    case RecordKind::kComment:
      break;
  }
  return "";
}

}  // namespace freshet::scripts
