// The setting search_path: a list of schemas, written as identifiers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace freshet {

// Throws 22023 if it is no such list.
std::vector<std::string> ParseSearchPath(std::string_view setting);
std::string SpellSearchPath(const std::vector<std::string>& schemas);

}  // namespace freshet
