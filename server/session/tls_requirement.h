// Which clients may log in only over TLS.
#pragma once

#include <cstdint>

namespace freshet {

enum class TlsRequirement : uint8_t {
  kNone,
  kRemote,  // All but those on loopback.
  kAll,
};

}  // namespace freshet
