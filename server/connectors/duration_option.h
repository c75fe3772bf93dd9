// Lengths of time as Flink's options write them: 500, '10 s', '1min', '2 days'.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

// A bare number counts milliseconds. Throws SqlError, naming `option`, for anything else.
int64_t DurationOptionMillis(std::string_view option, const std::string& text);

}  // namespace freshet
