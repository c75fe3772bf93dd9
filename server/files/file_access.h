// The only way from a path in SQL to a file. It keeps to the directories that the server allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace freshet {

inline constexpr size_t kMaxSourceFiles = 1000;

class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// A regular file, as it was when it was opened.
struct OpenFile {
  // Throws SqlError if the file no longer reaches that far.
  std::string Read(int64_t position, size_t bytes) const;

  FileDescriptor descriptor;
  std::string path;
  uint64_t inode = 0;
  int64_t size = 0;
};

struct FoundFile {
  std::string path;  // Absolute, with its links still in it.
  std::string name;  // The part that tells it from the others.
};

// Thread-safe. Its errors say nothing of what lies outside the allowed directories.
class FileAccess {
 public:
  // Nothing in `forbidden` can be reached, even under a root. Throws if a root is not a directory.
  FileAccess(const std::vector<std::filesystem::path>& roots,
             std::vector<std::filesystem::path> forbidden);

  // Where `written` leads, with no links left in it. It need not exist, so this also says where a
  // writer may create it. Throws unless that is allowed. A relative path starts at the first root.
  std::filesystem::path Locate(const std::string& written) const;

  // The files that a file's name, a directory or a pattern stands for, in order. There is at least
  // one.
  std::vector<FoundFile> Find(const std::string& written) const;

  OpenFile Open(const std::string& name) const;

  // For listing, syncing and openat. If it `creates`, what is missing of the path is made, durably.
  FileDescriptor OpenDirectory(const std::string& name, bool creates) const;

 private:
  std::filesystem::path Absolute(const std::string& written) const;
  std::filesystem::path Resolve(const std::filesystem::path& given, const std::string& shown) const;
  void CheckAllowed(const std::filesystem::path& resolved, const std::string& shown) const;
  std::vector<FoundFile> Match(const std::filesystem::path& directory,
                               const std::filesystem::path& pattern,
                               const std::string& shown) const;

  std::vector<std::filesystem::path> roots_;
  std::vector<std::filesystem::path> forbidden_;
};

}  // namespace freshet
