// The records of a SQL script, and their text form. tests/README.md describes the format.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace freshet::scripts {

enum class RecordKind : uint8_t { kOk, kError, kQuery, kNotice, kConnection, kRestart, kComment };

struct Record {
  RecordKind kind = RecordKind::kComment;
  int line = 0;
  std::string comments;  // The lines above the record, kept for when the script is rewritten.
  std::string sql;

  // kOk: the command tag, if it matters. kError: a piece of the message. kQuery: a letter for each
  // column's type. kNotice: a piece of the notice, or "none". kConnection: its name.
  std::string text;
  std::string sqlstate;           // kError
  bool sorts_rows = false;        // kQuery
  bool names_columns = false;     // kQuery: the first of `rows` holds the columns' names.
  std::vector<std::string> rows;  // kQuery
};

// Throws std::runtime_error, naming the line, at anything that is not a record.
std::vector<Record> ParseScript(std::istream& input);

// The record as it stands in a script, without its comments.
std::string FormatRecord(const Record& record);

}  // namespace freshet::scripts
