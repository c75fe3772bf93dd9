#include "wire/postgres/input_buffer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "sql/types/sql_error.h"
#include "wire/postgres/field_reader.h"
#include "wire/postgres/formats.h"

namespace freshet::pg {
namespace {

constexpr size_t kUsualCapacity = 8192;
constexpr size_t kLeastSpace = 1024;

size_t LengthAt(std::string_view bytes) {
  return static_cast<uint32_t>(FieldReader(bytes).Int32());
}

}  // namespace

std::span<char> InputBuffer::Space() {
  if (begin_ == end_ && bytes_.size() != kUsualCapacity) {
    bytes_ = std::vector<char>(kUsualCapacity);
  } else if (begin_ != 0) {
    std::memmove(bytes_.data(), bytes_.data() + begin_, end_ - begin_);
  }
  end_ -= begin_;
  begin_ = 0;
  if (bytes_.size() - end_ < kLeastSpace) {
    const size_t doubled = std::min(2 * bytes_.size(), kMaxMessageBytes);
    bytes_.resize(std::max(doubled, end_ + kUsualCapacity));
  }
  return std::span(bytes_).subspan(end_);
}

std::optional<Frame> InputBuffer::PeekStartupPacket() const {
  const std::string_view bytes = pending();
  if (bytes.size() < kLengthBytes) return std::nullopt;
  const size_t length = LengthAt(bytes);
  if (length < 2 * kLengthBytes || length > kMaxStartupBytes) {
    throw SqlError(SqlState::kProtocolViolation, "invalid length of startup packet")
        .WithHint("This port speaks the PostgreSQL protocol.");
  }
  if (bytes.size() < length) return std::nullopt;
  return Frame{0, bytes.substr(kLengthBytes, length - kLengthBytes)};
}

std::optional<Frame> InputBuffer::PeekMessage(size_t max_bytes) const {
  const std::string_view bytes = pending();
  if (bytes.size() < 1 + kLengthBytes) return std::nullopt;
  const size_t length = LengthAt(bytes.substr(1));
  if (length < kLengthBytes || length > max_bytes) {
    throw SqlError(SqlState::kProtocolViolation, "invalid message length")
        .WithDetail(fmt::format("The message claims {} bytes; it may have from {} to {}.", length,
                                kLengthBytes, max_bytes));
  }
  if (bytes.size() <= length) return std::nullopt;
  return Frame{bytes[0], bytes.substr(1 + kLengthBytes, length - kLengthBytes)};
}

void InputBuffer::Consume(const Frame& frame) {
  begin_ = static_cast<size_t>(frame.body.data() - bytes_.data()) + frame.body.size();
}

}  // namespace freshet::pg
