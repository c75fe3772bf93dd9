// The backslash escapes of an E'...' string.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace freshet {

// Appends what the escape at sql[position] stands for, and gives the position after it.
size_t ReadEscape(std::string_view sql, size_t position, std::string& out);

}  // namespace freshet
