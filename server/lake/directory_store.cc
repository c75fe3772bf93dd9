#include "server/lake/directory_store.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "sql/types/sql_error.h"
#include "wire/postgres/scram.h"

namespace freshet {
namespace {

using std::filesystem::path;

SqlError DiskFailure(std::string_view action, const path& subject) {
  const int code = errno;
  return {code == ENOSPC ? SqlState::kDiskFull : SqlState::kIoError,
          fmt::format("could not {} \"{}\": {}", action, subject.native(),
                      std::generic_category().message(code))};
}

void Sync(const FileDescriptor& file, const path& shown) {
  if (fsync(file.number()) != 0) throw DiskFailure("sync", shown);
}

void WriteNew(const FileDescriptor& folder, const path& name, std::string_view bytes) {
  const FileDescriptor file(openat(folder.number(), name.filename().c_str(),
                                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.number() < 0) throw DiskFailure("create file", name);
  while (!bytes.empty()) {
    const ssize_t count = write(file.number(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw DiskFailure("write file", name);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  Sync(file, name);
}

// Nothing if what `open` opens is not there.
template <typename Open>
auto IfPresent(const Open& open) -> std::optional<decltype(open())> {
  try {
    return open();
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kUndefinedFile) throw;
    return std::nullopt;
  }
}

// Every call finds the directory anew, so that it notices when that has been moved or replaced.
class DirectoryStore final : public ObjectStore {
 public:
  DirectoryStore(const FileAccess& access, path root) : access_(access), root_(std::move(root)) {}

  void List(const std::string& folder, const std::string& after,
            const std::function<bool(std::string_view)>& visit) override {
    const path name = root_ / folder;
    const auto directory =
        IfPresent([&] { return access_.OpenDirectory(name, /*creates=*/false); });
    if (!directory) return;
    const int copy = fcntl(directory->number(), F_DUPFD_CLOEXEC, 0);
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(copy), closedir);
    if (!listing) throw DiskFailure("list directory", name);
    while (true) {
      errno = 0;
      const dirent* entry = readdir(listing.get());
      if (entry == nullptr && errno != 0) throw DiskFailure("list directory", name);
      if (entry == nullptr || (entry->d_name > after && !visit(entry->d_name))) break;
    }
    Sync(*directory, name);  // A writer may have been killed just before it did so.
  }

  std::optional<std::string> Read(const std::string& name, size_t limit_bytes) override {
    const std::optional<OpenFile> file = IfPresent([&] { return access_.Open(root_ / name); });
    if (!file) return std::nullopt;
    if (std::cmp_less_equal(file->size, limit_bytes)) return file->Read(0, file->size);
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("it is larger than {} MB", limit_bytes >> 20));
  }

  std::string ReadRange(const std::string& name, int64_t offset, size_t bytes) override {
    const OpenFile file = access_.Open(root_ / name);
    offset = std::clamp<int64_t>(offset < 0 ? file.size + offset : offset, 0, file.size);
    return file.Read(offset, std::min<size_t>(bytes, file.size - offset));
  }

  void Put(const std::string& name, std::string_view bytes) override {
    const path file = root_ / name;
    const FileDescriptor folder = access_.OpenDirectory(file.parent_path(), /*creates=*/true);
    WriteNew(folder, file, bytes);
    Sync(folder, file.parent_path());
  }

  // A link appears whole, and unlike a rename it replaces nothing.
  bool PutIfAbsent(const std::string& name, std::string_view bytes) override {
    const path file = root_ / name;
    const FileDescriptor folder = access_.OpenDirectory(file.parent_path(), /*creates=*/true);
    const std::string draft = fmt::format(".{}.tmp", absl::BytesToHexString(pg::RandomBytes(16)));
    const absl::Cleanup remove_draft = [&] { unlinkat(folder.number(), draft.c_str(), 0); };
    WriteNew(folder, file.parent_path() / draft, bytes);
    if (linkat(folder.number(), draft.c_str(), folder.number(), file.filename().c_str(), 0) != 0) {
      if (errno == EEXIST) return false;
      throw DiskFailure("link file", file);
    }
    Sync(folder, file.parent_path());
    return true;
  }

  void Discard(const std::string& name) override {
    const path file = root_ / name;
    try {
      unlinkat(access_.OpenDirectory(file.parent_path(), /*creates=*/false).number(),
               file.filename().c_str(), 0);
    } catch (const SqlError&) {
      // The file went with its directory, or else is left to VACUUM.
    }
  }

 private:
  const FileAccess& access_;
  path root_;
};

}  // namespace

std::unique_ptr<ObjectStore> OpenDirectoryStore(const FileAccess& access, std::string directory) {
  return std::make_unique<DirectoryStore>(access, std::move(directory));
}

}  // namespace freshet
