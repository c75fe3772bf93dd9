// Checks of our own invariants. They stay on in release builds, and a failed one ends the process.
#pragma once

#include <fmt/core.h>

#include <string>

namespace freshet {

[[noreturn]] void FailCheck(const char* file, int line, const std::string& message);

}  // namespace freshet

#define FRESHET_FAIL(...) ::freshet::FailCheck(__FILE__, __LINE__, ::fmt::format(__VA_ARGS__))

#define FRESHET_CHECK(condition, ...) \
  do {                                \
    if (!(condition)) [[unlikely]]    \
      FRESHET_FAIL(__VA_ARGS__);      \
  } while (false)
