// The case of words. Only ASCII letters fold, as in PostgreSQL under UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace freshet {

std::string FoldToLower(std::string_view word);
std::string FoldToUpper(std::string_view word);

}  // namespace freshet
