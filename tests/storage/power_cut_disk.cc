#include "tests/storage/power_cut_disk.h"

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <filesystem>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace freshet::storage {
namespace {

using rocksdb::FileOptions;
using rocksdb::FSWritableFile;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

class Power {
 public:
  // Runs `change` if there is power. Changes run one at a time, so a cut falls between two.
  template <typename Change>
  IOStatus Use(const Change& change) {
    const std::lock_guard lock(mutex_);
    if (changes_left_ == 0) return IOStatus::IOError("the power is off");
    --changes_left_;
    return change();
  }

  void Allow(int64_t changes) {
    const std::lock_guard lock(mutex_);
    changes_left_ = changes;
  }

 private:
  std::mutex mutex_;  // Guards `changes_left_`, and all that changes touch.
  int64_t changes_left_ = kUnlimited;
};

// Shared by all of a file's names.
using UnsyncedBytes = std::shared_ptr<uint64_t>;

class File final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<FSWritableFile> file, Power& power, UnsyncedBytes unsynced)
      : FSWritableFileOwnerWrapper(std::move(file)),
        power_(power),
        unsynced_(std::move(unsynced)) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    return power_.Use([&] {
      *unsynced_ += data.size();
      return target()->Append(data, options, debug);
    });
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*info*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  // The machine stays up, so there is no need to wait for the real disk.
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return power_.Use([&] {
      *unsynced_ = 0;
      return IOStatus::OK();
    });
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  Power& power_;
  UnsyncedBytes unsynced_;
};

class Directory final : public rocksdb::FSDirectory {
 public:
  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }
};

class FileSystem final : public rocksdb::FileSystemWrapper {
 public:
  FileSystem() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "PowerCutDisk"; }
  Power& power() { return power_; }

  void Restore(bool torn) {
    for (const auto& [name, unsynced] : std::exchange(files_, {})) {
      const uint64_t lost = torn ? (*unsynced + 1) / 2 : *unsynced;
      *unsynced = 0;
      if (lost == 0 || !std::filesystem::exists(name)) continue;
      std::filesystem::resize_file(name, std::filesystem::file_size(name) - lost);
    }
    power_.Allow(kUnlimited);
  }

  IOStatus NewWritableFile(const std::string& name, const FileOptions& options,
                           std::unique_ptr<FSWritableFile>* file, IODebugContext* debug) override {
    return power_.Use([&] {
      files_.erase(name);
      return Watch(target()->NewWritableFile(name, options, file, debug), name, *file);
    });
  }

  IOStatus ReopenWritableFile(const std::string& name, const FileOptions& options,
                              std::unique_ptr<FSWritableFile>* file,
                              IODebugContext* debug) override {
    return power_.Use([&] {
      return Watch(target()->ReopenWritableFile(name, options, file, debug), name, *file);
    });
  }

  IOStatus NewDirectory(const std::string& /*name*/, const IOOptions& /*options*/,
                        std::unique_ptr<rocksdb::FSDirectory>* directory,
                        IODebugContext* /*debug*/) override {
    *directory = std::make_unique<Directory>();
    return IOStatus::OK();
  }

  IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                      IODebugContext* debug) override {
    return power_.Use([&] {
      files_[to] = UnsyncedOf(from);
      files_.erase(from);
      return target()->RenameFile(from, to, options, debug);
    });
  }

  IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions& options,
                    IODebugContext* debug) override {
    return power_.Use([&] {
      files_[to] = UnsyncedOf(from);
      return target()->LinkFile(from, to, options, debug);
    });
  }

  IOStatus DeleteFile(const std::string& name, const IOOptions& options,
                      IODebugContext* debug) override {
    return power_.Use([&] {
      files_.erase(name);
      return target()->DeleteFile(name, options, debug);
    });
  }

 private:
  UnsyncedBytes UnsyncedOf(const std::string& name) {
    UnsyncedBytes& unsynced = files_[name];
    if (!unsynced) unsynced = std::make_shared<uint64_t>(0);
    return unsynced;
  }

  IOStatus Watch(IOStatus opened, const std::string& name, std::unique_ptr<FSWritableFile>& file) {
    if (opened.ok()) file = std::make_unique<File>(std::move(file), power_, UnsyncedOf(name));
    return opened;
  }

  Power power_;
  std::map<std::string, UnsyncedBytes> files_;
};

// RocksDB sleeps for a second after a background write fails.
class SleeplessEnv final : public rocksdb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;
  void SleepForMicroseconds(int /*micros*/) override {}
};

}  // namespace

struct PowerCutDisk::Impl {
  std::shared_ptr<FileSystem> files = std::make_shared<FileSystem>();
  SleeplessEnv env{rocksdb::NewCompositeEnv(files)};
};

PowerCutDisk::PowerCutDisk() : impl_(std::make_unique<Impl>()) {}
PowerCutDisk::~PowerCutDisk() = default;

rocksdb::Env* PowerCutDisk::env() { return &impl_->env; }
void PowerCutDisk::CutPower() { CutPowerAfter(0); }
void PowerCutDisk::CutPowerAfter(int64_t changes) { impl_->files->power().Allow(changes); }
void PowerCutDisk::Restore() { impl_->files->Restore(/*torn=*/false); }
void PowerCutDisk::RestoreTorn() { impl_->files->Restore(/*torn=*/true); }

}  // namespace freshet::storage
