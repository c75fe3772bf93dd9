// How far apart two names are, for hints about a misspelt one.
#pragma once

#include <cstddef>
#include <string_view>

namespace freshet {

// The fewest bytes to insert, delete or replace.
size_t EditDistance(std::string_view from, std::string_view to);

}  // namespace freshet
