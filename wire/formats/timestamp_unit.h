// What a bare number in a timestamp column counts since 1970.
#pragma once

#include <cstdint>

namespace freshet {

// Each is its length in microseconds.
enum class TimestampUnit : int32_t { kSeconds = 1'000'000, kMillis = 1'000, kMicros = 1 };

}  // namespace freshet
