// Converts text that another program wrote to one column's type. Unlike SQL's own input, it refuses
// what could mean two things, such as 01/02/2024, and what depends on the day, such as "today".
#pragma once

#include <optional>
#include <string_view>

#include "sql/types/column.h"
#include "wire/formats/timestamp_unit.h"

namespace freshet {

class TextColumn {
 public:
  TextColumn(Type type, std::optional<TimestampUnit> unit) : builder_(type), unit_(unit) {}

  ColumnBuilder& builder() { return builder_; }

  // Throws SqlError if the value does not fit, and then has added nothing.
  void Append(std::string_view text);

 private:
  ColumnBuilder builder_;
  std::optional<TimestampUnit> unit_;
};

}  // namespace freshet
