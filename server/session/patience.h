// What the calling thread can afford.
#pragma once

#include <cstdint>

namespace freshet {

enum class Patience : uint8_t {
  kNone,     // A network thread, which serves other clients too.
  kMayWait,  // A thread of this session's own.
};

}  // namespace freshet
