// Encrypts the secrets that the catalog stores, with AES-256-GCM under the server's one key.
#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace freshet {

// Thread-safe. Throws SqlError.
class Keyring {
 public:
  // The key is derived from the file's contents. If `may_create`, a missing file is made when the
  // first secret is sealed; otherwise the file is read now.
  Keyring(std::filesystem::path key_file, bool may_create);

  std::string Seal(std::string_view secret);
  std::string Open(std::string_view sealed);

 private:
  std::string Key(bool create);

  std::filesystem::path key_file_;
  std::mutex mutex_;  // Guards key_.
  std::string key_;   // Empty until it is read.
};

}  // namespace freshet
