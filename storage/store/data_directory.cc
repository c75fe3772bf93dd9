#include "storage/store/data_directory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <rocksdb/env.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <optional>
#include <system_error>
#include <utility>

#include "storage/store/rocksdb_status.h"

namespace freshet::storage {
namespace {

using Kind = StorageError::Kind;

constexpr unsigned kFormatVersion = 1;
constexpr std::string_view kMarkerPrefix = "freshet data format ";
constexpr std::string_view kMarkerName = "FORMAT";
constexpr std::string_view kNewMarkerName = "FORMAT.new";

std::optional<unsigned> ParseMarker(std::string_view text) {
  if (!text.starts_with(kMarkerPrefix) || !text.ends_with('\n')) return std::nullopt;
  unsigned version = 0;
  const auto [end, error] =
      std::from_chars(text.data() + kMarkerPrefix.size(), &text.back(), version);
  if (error != std::errc() || end != &text.back()) return std::nullopt;
  return version;
}

StorageError CouldNotOpen(const std::filesystem::path& directory, std::error_code error) {
  return {Kind::kIo, fmt::format("could not open data directory \"{}\": {}", directory.string(),
                                 error.message())};
}

}  // namespace

DataDirectory::Lock::Lock(const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw CouldNotOpen(directory, error);
  descriptor_ = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) throw CouldNotOpen(directory, {errno, std::generic_category()});
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;

  error.assign(errno, std::generic_category());
  close(descriptor_);
  if (error != std::errc::operation_would_block) throw CouldNotOpen(directory, error);
  throw StorageError(Kind::kInUse, fmt::format("data directory \"{}\" is in use by another process",
                                               directory.string()));
}

DataDirectory::Lock::~Lock() { close(descriptor_); }

DataDirectory::DataDirectory(std::filesystem::path path, rocksdb::Env& env)
    : path_(std::move(path)), env_(env), lock_(path_) {
  try {
    is_new_ = !std::filesystem::exists(path_ / kMarkerName);
    if (is_new_) {
      StartCreating();
    } else {
      CheckFormat();
    }
    MakeEmptyDirectory(scratch_path());
  } catch (const std::filesystem::filesystem_error& error) {
    throw CouldNotOpen(path_, error.code());
  }
}

void DataDirectory::FinishCreating() {
  SyncDirectory(path_);
  ThrowIfFailed(env_.RenameFile(path_ / kNewMarkerName, path_ / kMarkerName),
                "write the format marker");
  SyncDirectory(path_);
  SyncDirectory(path_ / "..");
  is_new_ = false;
}

void DataDirectory::CheckFormat() const {
  std::string text;
  ThrowIfFailed(rocksdb::ReadFileToString(&env_, path_ / kMarkerName, &text),
                "read the format marker");
  const std::optional<unsigned> version = ParseMarker(text);
  if (!version) {
    throw StorageError(Kind::kDamaged,
                       fmt::format("data directory \"{}\" is damaged: its {} file names no format",
                                   path_.string(), kMarkerName));
  }
  if (*version != kFormatVersion) {
    throw StorageError(
        Kind::kUnknownFormat,
        fmt::format("data directory \"{}\" has format {}, but this Freshet reads only format {}",
                    path_.string(), *version, kFormatVersion));
  }
  if (!std::filesystem::exists(database_path() / "CURRENT")) {
    throw StorageError(Kind::kDamaged,
                       fmt::format("data directory \"{}\" is damaged: rocksdb/CURRENT is missing",
                                   path_.string()));
  }
}

void DataDirectory::StartCreating() const {
  if (!std::filesystem::exists(path_ / kNewMarkerName)) {
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      if (entry.path().filename() == "lost+found") continue;  // The root of a new volume has it.
      throw StorageError(
          Kind::kUnknownFormat,
          fmt::format("\"{}\" is not a Freshet data directory: it is not empty and has no {} file",
                      path_.string(), kMarkerName));
    }
  }
  const std::string marker = fmt::format("{}{}\n", kMarkerPrefix, kFormatVersion);
  ThrowIfFailed(
      rocksdb::WriteStringToFile(&env_, marker, path_ / kNewMarkerName, /*should_sync=*/true),
      "write the format marker");
  SyncDirectory(path_);
  MakeEmptyDirectory(database_path());
}

void DataDirectory::MakeEmptyDirectory(const std::filesystem::path& directory) const {
  std::filesystem::remove_all(directory);
  ThrowIfFailed(env_.CreateDir(directory), "create a directory");
}

void DataDirectory::SyncDirectory(const std::filesystem::path& directory) const {
  std::unique_ptr<rocksdb::Directory> handle;
  ThrowIfFailed(env_.NewDirectory(directory, &handle), "open a directory");
  ThrowIfFailed(handle->Fsync(), "sync a directory");
}

}  // namespace freshet::storage
