#include "sql/types/arena.h"

#include <algorithm>
#include <utility>

namespace freshet {

Arena& Arena::operator=(Arena&& other) noexcept {
  blocks_ = std::exchange(other.blocks_, {});
  next_ = std::exchange(other.next_, nullptr);
  end_ = std::exchange(other.end_, nullptr);
  bytes_ = std::exchange(other.bytes_, 0);
  return *this;
}

void Arena::AddBlock(size_t least_bytes) {
  // Blocks double, so that a single row stays small and a full batch takes few of them.
  const size_t size = std::max(least_bytes, std::clamp<size_t>(bytes_, 64, size_t{64} << 10));
  next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(size)).get();
  end_ = next_ + size;
  bytes_ += size;
}

}  // namespace freshet
