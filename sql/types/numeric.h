// Exact decimals of any size. Those whose digits fit 128 bits need no other memory.
#pragma once

#include <cstdint>

#include "sql/types/arena.h"

namespace freshet {

// coefficient / 10^scale. Trivially copyable, and all zero bytes are the number 0. Like a
// string_view, a large one points into an arena that someone else keeps alive.
struct Numeric {
  enum class Kind : uint8_t { kSmall, kLarge, kNaN, kInfinity, kMinusInfinity };

  // An equal value that points only into `arena`.
  Numeric CopyTo(Arena& arena) const;

  uint64_t words[2];
  int32_t scale;
  Kind kind;
};

}  // namespace freshet
