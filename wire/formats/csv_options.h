// How the values of a CSV record are written.
#pragma once

#include <optional>
#include <string>
#include <vector>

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

}  // namespace freshet
