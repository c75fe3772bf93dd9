// Bump allocation for the strings and large numerics of a column.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace freshet {

// What it hands out is unaligned, and stays in place until the arena is destroyed.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { *this = std::move(other); }
  Arena& operator=(Arena&& other) noexcept;

  char* Allocate(size_t size) {
    if (size > static_cast<size_t>(end_ - next_)) [[unlikely]]
      AddBlock(size);
    next_ += size;
    return next_ - size;
  }

  std::string_view Copy(std::string_view text) {
    if (text.empty()) return "";
    char* copy = Allocate(text.size());
    std::memcpy(copy, text.data(), text.size());
    return {copy, text.size()};
  }

  size_t bytes() const { return bytes_; }

 private:
  void AddBlock(size_t least_bytes);

  std::vector<std::unique_ptr<char[]>> blocks_;
  char* next_ = nullptr;
  char* end_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace freshet
