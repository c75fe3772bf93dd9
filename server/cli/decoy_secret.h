// The secret from which unknown users get their salts. If it changed at a restart, so would those,
// and the users whose salts stayed would be the real ones.
#pragma once

#include <filesystem>

#include "wire/postgres/scram.h"

namespace freshet {

// Reads it from the data directory, or makes it there. Throws if it can do neither.
pg::ScramKey LoadDecoySecret(const std::filesystem::path& data);

}  // namespace freshet
