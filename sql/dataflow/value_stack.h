// The state of a key that holds byte strings, each with a count of copies, and works on the last.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "sql/dataflow/keyed_operator.h"

namespace freshet {

class ValueStack final : public KeyState {
 public:
  bool empty() const { return bytes_.empty(); }

  // Empty, and 0, if the stack is. The view lasts until the stack is changed.
  std::string_view top() const {
    const size_t size = ReadTrailer().size;
    return empty() ? "" : std::string_view(bytes_).substr(bytes_.size() - kTrailer - size, size);
  }
  int64_t top_copies() const { return ReadTrailer().copies; }

  // Copies of the value that is on top add to its count.
  void Push(std::string_view value, int64_t copies) {
    if (!empty() && top() == value) return AddToTop(copies);
    bytes_.append(value).append(kTrailer, '\0');
    WriteTrailer({copies, value.size()});
  }

  // A value goes when its count comes to 0.
  void AddToTop(int64_t copies) {
    Trailer trailer = ReadTrailer();
    trailer.copies += copies;
    if (trailer.copies != 0) return WriteTrailer(trailer);
    bytes_.resize(bytes_.size() - kTrailer - trailer.size);
  }

  void Load(std::string_view stored) override { bytes_ = stored; }
  void Save(std::string& out) const override { out += bytes_; }
  size_t bytes() const override { return bytes_.capacity(); }

 private:
  struct Trailer {  // Follows each value.
    int64_t copies = 0;
    uint64_t size = 0;
  };
  static constexpr size_t kTrailer = sizeof(Trailer);

  Trailer ReadTrailer() const {
    Trailer trailer;
    if (!empty()) std::memcpy(&trailer, bytes_.data() + bytes_.size() - kTrailer, kTrailer);
    return trailer;
  }

  void WriteTrailer(const Trailer& trailer) {
    std::memcpy(bytes_.data() + bytes_.size() - kTrailer, &trailer, kTrailer);
  }

  std::string bytes_;
};

}  // namespace freshet
