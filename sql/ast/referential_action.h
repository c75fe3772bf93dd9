// What a foreign key does to the rows that refer to one that is deleted or given another key.
#pragma once

#include <cstdint>

namespace freshet {

// The numbers are stored: add, never renumber.
enum class ReferentialAction : uint8_t {
  kNoAction = 0,
  kRestrict = 1,
  kCascade = 2,
  kSetNull = 3,
  kSetDefault = 4,
};

// When a constraint is checked. The numbers are stored: add, never renumber.
enum class Deferral : uint8_t {
  kNotDeferrable = 0,
  kInitiallyImmediate = 1,
  kInitiallyDeferred = 2,
};

}  // namespace freshet
