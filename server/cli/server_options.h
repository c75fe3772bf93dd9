// What a server is started with.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "server/cli/listen_address.h"
#include "server/session/tls_requirement.h"

namespace freshet {

struct ServerOptions {
  std::filesystem::path data;
  ListenAddress listen;
  ListenAddress http;
  size_t workers = 1;
  size_t memory_bytes = 0;
  size_t max_backlog_bytes = 0;
  std::filesystem::path tls_certificate;  // Both are empty, or neither.
  std::filesystem::path tls_key;
  TlsRequirement requires_tls = TlsRequirement::kNone;
  std::string first_password;             // For the superuser, if it has none. Empty for none.
  std::filesystem::path secret_key_file;  // Empty for one in the data directory.
  bool allows_lost_secrets = false;
  std::vector<std::filesystem::path> file_roots;  // The directories that sources may read.
  std::string kafka;  // The brokers of ksqlDB's dialect. Empty for none, as are the next two.
  std::filesystem::path kafka_properties;
  std::string schema_registry;
};

}  // namespace freshet
