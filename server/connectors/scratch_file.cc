#include "server/connectors/scratch_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

[[noreturn]] void ThrowScratchFailure(std::string_view verb, int cause) {
  throw SqlError(
      cause == ENOSPC ? SqlState::kDiskFull : SqlState::kIoError,
      fmt::format("could not {} a scratch file: {}", verb, std::generic_category().message(cause)));
}

}  // namespace

ScratchFile::ScratchFile(const std::filesystem::path& directory) {
  std::error_code failure;
  std::filesystem::create_directories(directory, failure);
  if (failure) ThrowScratchFailure("create", failure.value());
  std::string path = directory / "XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) ThrowScratchFailure("create", errno);
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "a+"));
  if (!file_) ThrowScratchFailure("open", errno);
}

ScratchFile::Extent ScratchFile::Append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0)
    ThrowScratchFailure("write", errno);
  const Extent extent{bytes_, bytes.size()};
  bytes_ += static_cast<int64_t>(bytes.size());
  return extent;
}

std::string ScratchFile::Read(Extent extent) {
  std::string bytes(extent.bytes, '\0');
  if (fseeko(file_.get(), extent.offset, SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    ThrowScratchFailure("read", errno);
  return bytes;
}

}  // namespace freshet
