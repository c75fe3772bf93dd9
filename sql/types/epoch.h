// Each commit has an epoch: the millisecond in which it was made, and a count within that.
#pragma once

#include <cstdint>

namespace freshet {

// Rises with each commit, across restarts and whatever the clock does.
using Epoch = uint64_t;

inline constexpr int kEpochCountBits = 10;

// What users see as mz_timestamp: milliseconds since 1970.
constexpr int64_t TimestampOf(Epoch epoch) {
  return static_cast<int64_t>(epoch >> kEpochCountBits);
}

// `timestamp` is from 0 to kLastTimestamp.
constexpr Epoch FirstEpochAt(int64_t timestamp) {
  return static_cast<Epoch>(timestamp) << kEpochCountBits;
}
constexpr Epoch LastEpochAt(int64_t timestamp) { return FirstEpochAt(timestamp + 1) - 1; }

inline constexpr int64_t kLastTimestamp = TimestampOf(UINT64_MAX) - 1;

}  // namespace freshet
