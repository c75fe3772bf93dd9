#include "server/files/listed_file.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

namespace freshet {
namespace {

constexpr int64_t kFingerprintedBytes = int64_t{64} << 10;

std::string StoredKey(size_t number, std::string_view part) {
  return fmt::format("file.{}.{}", number, part);
}

}  // namespace

void StoreFiles(std::span<const ListedFile> files, Feed& feed) {
  for (size_t number = 0; number < files.size(); ++number) {
    const ListedFile& file = files[number];
    const auto store = [&](std::string_view part, const auto& value) {
      feed.found[StoredKey(number, part)] = fmt::format("{}", value);
    };
    store("path", file.path);
    store("name", file.name);
    store("inode", file.inode);
    store("size", file.size);
    store("fingerprint", file.fingerprint);
    store("character_set", file.character_set);
    store("text_size", file.text_size);
    store("first_line", file.first_line);
    store("delimiter", file.delimiter);
    store("is_json_stream", file.is_json_stream);
  }
}

std::vector<ListedFile> LoadFiles(const Feed& feed) {
  std::vector<ListedFile> files;
  const auto stored = [&](std::string_view part) {
    return feed.found.at(StoredKey(files.size(), part));
  };
  while (feed.found.contains(StoredKey(files.size(), "path"))) {
    files.push_back({.path = stored("path"),
                     .name = stored("name"),
                     .inode = std::stoull(stored("inode")),
                     .size = std::stoll(stored("size")),
                     .fingerprint = std::stoull(stored("fingerprint")),
                     .character_set = stored("character_set"),
                     .text_size = std::stoll(stored("text_size")),
                     .first_line = std::stoull(stored("first_line")),
                     .delimiter = stored("delimiter").at(0),
                     .is_json_stream = stored("is_json_stream") == "true"});
  }
  return files;
}

uint64_t FingerprintOf(const OpenFile& file, int64_t size) {
  const int64_t head = std::min(size, kFingerprintedBytes);
  const int64_t tail = std::min(size - head, kFingerprintedBytes);
  const std::string ends = file.Read(0, head) + file.Read(size - tail, tail);
  return XXH3_64bits(ends.data(), ends.size());
}

OpenFile Reopen(const ListedFile& listed, const FileAccess& access) {
  try {
    OpenFile file = access.Open(listed.path);
    if (file.inode != listed.inode) throw FileChanged(listed, "was replaced by another file");
    if (file.size < listed.size) throw FileChanged(listed, "has shrunk");
    if (FingerprintOf(file, listed.size) != listed.fingerprint)
      throw FileChanged(listed, "was replaced or rewritten");
    return file;
  } catch (const SqlError& error) {
    if (error.state() == SqlState::kUndefinedFile) throw FileChanged(listed, "no longer exists");
    throw;
  }
}

SqlError FileChanged(const ListedFile& file, std::string_view how) {
  return SqlError(SqlState::kObjectNotInPrerequisiteState,
                  fmt::format("file \"{}\" {}", file.name, how))
      .WithHint("A file may only be appended to. Drop the source or table and create it again.");
}

SqlError BadFile(const ListedFile& file, std::string_view problem) {
  return {SqlState::kBadCopyFileFormat,
          fmt::format("cannot read file \"{}\": {}", file.name, problem)};
}

SqlError BadFile(const ListedFile& file, uint64_t line, std::string_view problem) {
  return {SqlState::kBadCopyFileFormat,
          fmt::format("cannot read file \"{}\" at line {}: {}", file.name, line, problem)};
}

}  // namespace freshet
