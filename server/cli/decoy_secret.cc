#include "server/cli/decoy_secret.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "sql/types/sql_error.h"

namespace freshet {

pg::ScramKey LoadDecoySecret(const std::filesystem::path& data) {
  const std::filesystem::path path = data / "LOGIN_SECRET";
  pg::ScramKey secret;
  const auto size = static_cast<ssize_t>(secret.size());
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

  // A short file is one whose making a crash cut off, before any salt came from it.
  bool has_secret = file >= 0 && pread(file, secret.data(), secret.size(), 0) == size;
  if (file >= 0 && !has_secret) {
    std::ranges::copy(pg::RandomBytes(secret.size()), secret.begin());
    has_secret = pwrite(file, secret.data(), secret.size(), 0) == size && fsync(file) == 0;
  }
  const int error = errno;
  if (file >= 0) close(file);
  if (has_secret) return secret;
  throw SqlError(SqlState::kIoError, fmt::format("could not use \"{}\": {}", path.string(),
                                                 std::system_category().message(error)));
}

}  // namespace freshet
