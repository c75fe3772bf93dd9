// A file without a name, which a crash therefore does not leave behind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace freshet {

// Throws SqlError when the disk fails.
class ScratchFile {
 public:
  struct Extent {
    int64_t offset = 0;
    size_t bytes = 0;
  };

  explicit ScratchFile(const std::filesystem::path& directory);  // Creates that if need be.

  Extent Append(std::string_view bytes);
  std::string Read(Extent extent);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  int64_t bytes_ = 0;
};

}  // namespace freshet
