// What a source or a table of the file connector asks for, checked and typed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/catalog/relation.h"
#include "wire/formats/csv_options.h"
#include "wire/formats/decoding.h"

namespace freshet {

struct FileOptions {
  bool is_csv() const { return encoding == MessageEncoding::kCsv; }
  bool is_json() const { return encoding == MessageEncoding::kJson; }

  std::string path;
  std::string character_set;  // As Transcoder names it. Empty for UTF-8.
  MessageEncoding encoding = MessageEncoding::kJson;
  std::optional<TimestampUnit> unit;

  CsvOptions csv;
  bool delimiter_is_stated = false;
  bool has_header = false;
  bool header_is_stated = false;
  bool all_rows = false;  // Even those that look like totals or units are data.
  bool is_stated_whole =
      false;  // No sample is examined, and a record that does not fit is a bad one.

  std::vector<MessageField> fields;  // Those that records fill. None while they are inferred.
};

// Throws SqlError for an option that is unknown, missing or invalid, and for a format or an
// encoding that files cannot have. The first leaves the fields out.
FileOptions ParseFileOptions(const Relation& source);
FileOptions ParseFileOptionsAndFields(const Relation& source);

}  // namespace freshet
