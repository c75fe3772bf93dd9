#include "storage/runtime/check.h"

#include <cstdio>
#include <cstdlib>

namespace freshet {

void FailCheck(const char* file, int line, const std::string& message) {
  fmt::print(stderr, "freshet: internal error at {}:{}: {}\n", file, line, message);
  std::abort();
}

}  // namespace freshet
