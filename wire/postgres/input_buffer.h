// Cuts the bytes that a peer sends into messages.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace freshet::pg {

// Both count the length word. The first is PostgreSQL's own limit.
inline constexpr size_t kMaxStartupBytes = 10'000;
inline constexpr size_t kMaxMessageBytes = size_t{64} << 20;

struct Frame {
  char type;              // 0 for a start-up packet, which has none.
  std::string_view body;  // Lasts until Space is called.
};

// It grows with the bytes that have arrived, never with the length that a message claims, and
// shrinks again once a large message is consumed.
class InputBuffer {
 public:
  // Room to receive into, and how much of it was filled.
  std::span<char> Space();
  void Received(size_t bytes) { end_ += bytes; }

  // The next frame, if all of it is here. These throw on a length out of range, after which the
  // stream cannot be read any further.
  std::optional<Frame> PeekStartupPacket() const;
  std::optional<Frame> PeekMessage(size_t max_bytes = kMaxMessageBytes) const;

  void Consume(const Frame& frame);

  // Frees the room, if nothing is pending.
  void ReleaseMemory() {
    if (begin_ == end_) *this = InputBuffer();
  }

  // What has arrived and is not consumed.
  std::string_view pending() const { return {bytes_.data() + begin_, end_ - begin_}; }
  size_t capacity() const { return bytes_.size(); }

 private:
  std::vector<char> bytes_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace freshet::pg
