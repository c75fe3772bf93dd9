// The directory that holds a store: its lock, its format marker and the names of its parts.
#pragma once

#include <filesystem>

namespace rocksdb {
class Env;
}

namespace freshet::storage {

class DataDirectory {
 public:
  // Creates the directory if need be, and locks it. Throws, having changed nothing, if it is in
  // use, is someone else's or has a format that this build cannot read.
  DataDirectory(std::filesystem::path path, rocksdb::Env& env);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path database_path() const { return path_ / "rocksdb"; }
  std::filesystem::path scratch_path() const { return path_ / "scratch"; }  // Emptied on opening.

  // A directory is new until FinishCreating, so a crash during its creation starts that afresh.
  bool is_new() const { return is_new_; }
  void FinishCreating();

 private:
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& directory);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int descriptor_;
  };

  void CheckFormat() const;
  void StartCreating() const;
  void MakeEmptyDirectory(const std::filesystem::path& directory) const;
  void SyncDirectory(const std::filesystem::path& directory) const;

  std::filesystem::path path_;
  rocksdb::Env& env_;
  Lock lock_;
  bool is_new_ = false;
};

}  // namespace freshet::storage
