// What a server is started with.
#pragma once

#include <cstddef>
#include <filesystem>

#include "server/cli/listen_address.h"

namespace freshet {

struct ServerOptions {
  std::filesystem::path data;
  ListenAddress listen;
  ListenAddress http;
  size_t workers = 1;
  size_t memory_bytes = 0;
};

}  // namespace freshet
