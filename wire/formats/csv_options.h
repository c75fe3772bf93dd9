// How the values of a CSV record are written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/formats/java_style.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

struct CsvOptions {
  char delimiter = ',';
  char quote = '"';
  std::string null;  // Stands for NULL where it is not in quotes.

  // The names of a record's values. Without any, the values are the fields, in their order.
  std::vector<std::string> header;

  std::optional<TimestampUnit> unit;
};

// The same for Flink's CSV, which is Jackson's.
struct JavaCsvOptions {
  char delimiter = ',';
  std::optional<char> quote = '"';
  std::optional<char> escape;
  std::string part_delimiter = ";";  // Within an array or a record.
  std::optional<std::string> null;   // With or without quotes. Otherwise no text is NULL.
  bool allows_comments = false;      // A record that starts with # is none.
  JavaStyle style;
};

}  // namespace freshet
