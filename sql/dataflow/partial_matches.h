// What a pattern keeps for one partition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace freshet {

// One way in which the rows since `first_row` fit the pattern. It is stored as it is.
struct Way {
  static constexpr uint64_t kComplete = UINT64_MAX;
  static constexpr int64_t kNoRow = -1;

  bool is_complete() const { return state == kComplete; }

  int64_t first_row = 0;
  int64_t first_time = 0;
  int64_t last_time = 0;
  int64_t resume_row = kNoRow;  // Where the search goes on if this is the match.
  uint64_t state = 0;
  uint64_t register_bytes = 0;
};

// Ways, each followed by its registers: by their first rows, and then by preference. Those with one
// first row are an *attempt*, of which only the last may be complete.
class Ways {
 public:
  bool empty() const { return count_ == 0; }
  size_t count() const { return count_; }
  std::string_view bytes() const { return std::string_view(bytes_).substr(begin_); }

  // Places stay as they are while ways are added and dropped.
  size_t begin() const { return begin_; }
  size_t end() const { return bytes_.size(); }
  size_t After(size_t place) const { return place + sizeof(Way) + At(place).register_bytes; }

  Way At(size_t place) const {
    Way way;
    std::memcpy(&way, bytes_.data() + place, sizeof way);
    return way;
  }
  std::string_view RegistersAt(size_t place) const {
    return {bytes_.data() + place + sizeof(Way), At(place).register_bytes};
  }
  Way front() const { return At(begin_); }

  void Append(Way way, std::string_view registers) {
    way.register_bytes = registers.size();
    bytes_.append(reinterpret_cast<const char*>(&way), sizeof way);
    bytes_ += registers;
    ++count_;
  }

  void PopFront() {
    begin_ = After(begin_);
    --count_;
  }

  void Truncate(size_t place) {
    for (size_t dropped = place; dropped < end(); dropped = After(dropped)) --count_;
    bytes_.resize(place);
  }

  void Assign(std::string_view bytes, size_t count) {
    bytes_ = bytes;
    begin_ = 0;
    count_ = count;
  }

  size_t capacity() const { return bytes_.capacity(); }

 private:
  std::string bytes_;
  size_t begin_ = 0;
  size_t count_ = 0;
};

struct PartialMatches {
  static constexpr uint32_t kNoLane = UINT32_MAX;

  int64_t rows = 0;  // The number of the next row. It starts again when nothing is kept.
  Ways ways;
  std::string recent;       // For PREV: the latest rows' lagged columns, each after its length.
  uint32_t lane = kNoLane;  // The matcher's scratch.
};

}  // namespace freshet
