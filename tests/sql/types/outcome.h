// Turns results and errors into strings, so that a table of cases can hold either.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>

#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"

namespace freshet {

// What `compute` returns, or "error " and its SQLSTATE.
inline std::string Outcome(const std::function<std::string()>& compute) {
  try {
    return compute();
  } catch (const SqlError& error) {
    return "error " + SqlStateCode(error.state());
  }
}

inline std::string TextOf(const Value& value) {
  std::string text;
  AppendText(value.column(), 0, text);
  return text;
}

inline std::string HexOf(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

}  // namespace freshet
