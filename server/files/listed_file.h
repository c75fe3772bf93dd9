// What a source remembers of each of its files from when it was created. A file's place in the list
// is its partition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/files/file_access.h"
#include "sql/catalog/feed.h"
#include "sql/types/sql_error.h"

namespace freshet {

inline constexpr size_t kShownLineBytes = 200;

struct ListedFile {
  std::string path;
  std::string name;

  // To tell the file from another that takes its place.
  uint64_t inode = 0;
  int64_t size = 0;
  uint64_t fingerprint = 0;

  // How it is written.
  std::string character_set;  // Empty for UTF-8.
  int64_t text_size = 0;      // `size` in UTF-8, which is what offsets count.
  uint64_t first_line = 1;    // Those before it are a title.
  char delimiter = ',';
  bool is_json_stream = false;  // Its objects are not one a line.
};

void StoreFiles(std::span<const ListedFile> files, Feed& feed);
std::vector<ListedFile> LoadFiles(const Feed& feed);

// Of both ends of the file's first `size` bytes.
uint64_t FingerprintOf(const OpenFile& file, int64_t size);

// Throws unless the file is still there, and has at most grown.
OpenFile Reopen(const ListedFile& listed, const FileAccess& access);

// `how` follows the file's name: "has shrunk".
SqlError FileChanged(const ListedFile& file, std::string_view how);

// For what is wrong with a file as a whole. A halted source shows only the message.
SqlError BadFile(const ListedFile& file, std::string_view problem);
SqlError BadFile(const ListedFile& file, uint64_t line, std::string_view problem);

}  // namespace freshet
