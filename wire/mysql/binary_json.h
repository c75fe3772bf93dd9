// MySQL's binary form of JSON.
#pragma once

#include <string>
#include <string_view>

namespace freshet::mysql {

// Appends text that gives the same jsonb as the text that MySQL itself would send.
void AppendBinaryJson(std::string_view bytes, std::string& out);

}  // namespace freshet::mysql
