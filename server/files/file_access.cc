#include "server/files/file_access.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using std::filesystem::path;

// That a pattern may look at.
constexpr size_t kMaxDirectoryEntries = 1'000'000;

bool IsWithin(const path& inner, const path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

SqlError CannotOpen(const std::string& name, int code) {
  const SqlState missing =
      code == ENOENT || code == ENOTDIR ? SqlState::kUndefinedFile : SqlState::kIoError;
  return {code == EACCES ? SqlState::kInsufficientPrivilege : missing,
          fmt::format("could not open file \"{}\": {}", MakePrintable(name),
                      std::generic_category().message(code))};
}

// `resolved` has no links. One that has appeared since is refused, wherever in the path it is.
FileDescriptor OpenWithoutLinks(const path& resolved, const std::string& shown) {
  FileDescriptor at(AT_FDCWD);
  const auto descend = [&](const path& part, int flags) {
    const int number = openat(at.number(), part.c_str(), flags | O_NOFOLLOW | O_CLOEXEC);
    if (number < 0) throw CannotOpen(shown, errno);
    at = FileDescriptor(number);
  };
  for (const path& part : resolved.parent_path()) descend(part, O_PATH | O_DIRECTORY);
  descend(resolved.filename(), O_RDONLY | O_NONBLOCK);  // A pipe would wait for its writer.
  return at;
}

bool HasWildcard(const path& part) {
  return part.native().find_first_of("*?[") != std::string::npos;
}

// Such as .DS_Store, _SUCCESS and the ~$ file that marks an open workbook.
bool MatchesName(const path& pattern, const path& name) {
  const char first = name.native().front();
  const bool is_hidden = first == '.' || first == '_' || first == '~';
  if (is_hidden && pattern.native().front() != first) return false;
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

SqlError TooManyFiles(const std::string& shown, std::string_view what, size_t limit) {
  return SqlError(SqlState::kProgramLimitExceeded,
                  fmt::format("path \"{}\" stands for more than {} {}", shown, limit, what))
      .WithHint("Join the files, or give a narrower pattern.");
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

std::string OpenFile::Read(int64_t position, size_t bytes) const {
  std::string read(bytes, '\0');
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor.number(), read.data() + done, bytes - done,
                                position + static_cast<int64_t>(done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      const std::string cause =
          count == 0 ? "it has become shorter" : std::generic_category().message(errno);
      throw SqlError(SqlState::kIoError,
                     fmt::format("could not read file \"{}\": {}", MakePrintable(path), cause));
    }
    done += static_cast<size_t>(count);
  }
  return read;
}

FileAccess::FileAccess(const std::vector<path>& roots, std::vector<path> forbidden)
    : forbidden_(std::move(forbidden)) {
  roots_.reserve(roots.size());
  for (const path& root : roots) {
    std::error_code error;
    if (!is_directory(root, error)) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("--allow-files \"{}\" is not a directory", root.string()));
    }
    roots_.push_back(canonical(root));
  }
  std::erase(forbidden_, path());
  for (path& secret : forbidden_) secret = weakly_canonical(absolute(secret));
}

path FileAccess::Absolute(const std::string& written) const {
  if (!roots_.empty()) return roots_.front() / written;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 "cannot access files: the server was started without --allow-files")
      .WithHint("Start it with --allow-files DIR, or with FRESHET_ALLOW_FILES in its environment.");
}

void FileAccess::CheckAllowed(const path& resolved, const std::string& shown) const {
  const auto holds = [&resolved](const path& directory) { return IsWithin(resolved, directory); };
  if (std::ranges::none_of(roots_, holds)) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("cannot access \"{}\": it is outside the directories that "
                               "--allow-files names",
                               MakePrintable(shown)))
        .WithHint("Start the server with --allow-files DIR. Links are followed before the check.");
  }
  if (std::ranges::any_of(forbidden_, holds)) {
    throw SqlError(SqlState::kInsufficientPrivilege,
                   fmt::format("cannot access \"{}\": it is the server's own data or key",
                               MakePrintable(shown)));
  }
}

path FileAccess::Resolve(const path& given, const std::string& shown) const {
  path resolved;
  for (const path& part : given) {
    if (part.empty() || part == ".") continue;
    if (part == "..") {
      // Coming back in from outside would tell what exists there.
      CheckAllowed(resolved, shown);
      resolved = resolved.parent_path();
      continue;
    }
    resolved /= part;
    std::error_code error;
    if (!is_symlink(resolved, error)) continue;
    // A link to nothing could lead anywhere, once something is created through it.
    const path link = std::exchange(resolved, canonical(resolved, error));
    if (!error) continue;
    CheckAllowed(link, shown);
    throw CannotOpen(shown, error.value());
  }
  CheckAllowed(resolved, shown);
  return resolved;
}

path FileAccess::Locate(const std::string& written) const {
  return Resolve(Absolute(written), written);
}

std::vector<FoundFile> FileAccess::Find(const std::string& written) const {
  path fixed;
  path pattern;
  for (const path& part : Absolute(written)) {
    std::error_code error;
    const bool is_fixed = pattern.empty() && (!HasWildcard(part) || exists(fixed / part, error));
    if (!part.empty()) (is_fixed ? fixed : pattern) /= part;
  }
  const path resolved = Resolve(fixed, written);
  if (std::error_code error; pattern.empty() && !is_directory(resolved, error))
    return {{fixed, MakePrintable(fixed.filename().native())}};

  std::vector<FoundFile> found = Match(fixed, pattern.empty() ? "*" : pattern, written);
  if (!found.empty()) return found;
  throw SqlError(SqlState::kUndefinedFile, fmt::format("path \"{}\" has no files", written))
      .WithDetail("A source reads the files that exist when it is created.");
}

std::vector<FoundFile> FileAccess::Match(const path& directory, const path& pattern,
                                         const std::string& shown) const {
  std::vector<path> names = {path()};
  size_t entries = 0;
  for (auto part = pattern.begin(); part != pattern.end(); ++part) {
    const bool is_last = std::next(part) == pattern.end();
    for (const path& parent : std::exchange(names, {})) {
      std::error_code error;
      std::filesystem::directory_iterator listing(Resolve(directory / parent, shown), error);
      if (error) throw CannotOpen(directory / parent, error.value());
      for (const std::filesystem::directory_entry& entry : listing) {
        if (++entries > kMaxDirectoryEntries)
          throw TooManyFiles(shown, "entries of directories", kMaxDirectoryEntries);
        if (!MatchesName(*part, entry.path().filename())) continue;
        if (is_last ? entry.is_regular_file(error) : entry.is_directory(error))
          names.push_back(parent / entry.path().filename());
      }
    }
  }
  if (names.size() > kMaxSourceFiles) throw TooManyFiles(shown, "files", kMaxSourceFiles);
  std::ranges::sort(names);
  std::vector<FoundFile> found;
  found.reserve(names.size());
  for (const path& name : names) found.push_back({directory / name, MakePrintable(name.native())});
  return found;
}

OpenFile FileAccess::Open(const std::string& name) const {
  const path resolved = Locate(name);
  const auto not_regular = [&name] {
    return SqlError(SqlState::kWrongObjectType,
                    fmt::format("\"{}\" is not a regular file", MakePrintable(name)));
  };
  // Merely opening a device or a pipe can have effects.
  if (std::error_code error; !is_regular_file(resolved, error))
    throw error ? CannotOpen(name, error.value()) : not_regular();
  FileDescriptor descriptor = OpenWithoutLinks(resolved, name);
  struct stat status {};
  if (fstat(descriptor.number(), &status) != 0) throw CannotOpen(name, errno);
  if (!S_ISREG(status.st_mode)) throw not_regular();
  return {std::move(descriptor), name, status.st_ino, status.st_size};
}

FileDescriptor FileAccess::OpenDirectory(const std::string& name, bool creates) const {
  const path resolved = Locate(name);
  const bool is_root = std::ranges::count(roots_, resolved) > 0;
  if (std::error_code error; creates && !is_root && !exists(resolved, error)) {
    const FileDescriptor parent = OpenDirectory(resolved.parent_path(), creates);
    const bool is_there =
        mkdirat(parent.number(), resolved.filename().c_str(), 0777) == 0 || errno == EEXIST;
    if (!is_there || fsync(parent.number()) != 0) throw CannotOpen(name, errno);
  }
  return OpenWithoutLinks(resolved / ".", name);
}

}  // namespace freshet
