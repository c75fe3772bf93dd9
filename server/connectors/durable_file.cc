#include "server/connectors/durable_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace freshet {
namespace {

bool WriteAndSync(const std::filesystem::path& path, int flags, std::string_view bytes) {
  const int file = open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return false;
  const bool written = bytes.empty() || write(file, bytes.data(), bytes.size()) ==
                                            static_cast<ssize_t>(bytes.size());
  const bool synced = written && fsync(file) == 0;
  return close(file) == 0 && synced;
}

}  // namespace

bool WriteFileDurably(const std::filesystem::path& path, std::string_view bytes) {
  const std::string draft = path.string().append(kDraftExtension);
  return WriteAndSync(draft, O_WRONLY | O_CREAT | O_TRUNC, bytes) &&
         rename(draft.c_str(), path.c_str()) == 0 && SyncDirectory(path.parent_path());
}

bool SyncDirectory(const std::filesystem::path& path) { return WriteAndSync(path, O_RDONLY, ""); }

}  // namespace freshet
