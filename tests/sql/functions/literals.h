// Columns to and from text, for tests of functions and expressions. NULL is spelled "NULL".
#pragma once

#include <string>
#include <vector>

#include "sql/types/text_format.h"

namespace freshet {

inline Column ColumnFromTexts(Type type, const std::vector<std::string>& texts) {
  ColumnBuilder builder(type);
  for (const std::string& text : texts) {
    if (text == "NULL") {
      builder.AppendNull();
    } else {
      ParseText(text, builder);
    }
  }
  return builder.Finish();
}

inline std::vector<std::string> TextsOfColumn(const Column& column) {
  std::vector<std::string> texts(column.size());
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) {
      texts[row] = "NULL";
    } else {
      AppendText(column, row, texts[row]);
    }
  }
  return texts;
}

}  // namespace freshet
