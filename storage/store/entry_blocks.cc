#include "storage/store/entry_blocks.h"

#include <algorithm>
#include <utility>

namespace freshet::storage {
namespace {

constexpr size_t kMinBlockBytes = 256;
constexpr size_t kMaxBlockBytes = (size_t{128} << 10) - 1;  // Less the string's terminator.

// An entry of this size gets a block to itself, since others would fit badly around it.
constexpr size_t kLargeEntryBytes = kMaxBlockBytes / 8;

}  // namespace

std::string_view EntryWriter::Add(std::string_view key, std::string_view head,
                                  std::string_view tail) {
  const size_t change_bytes = head.size() + tail.size();
  const size_t entry_bytes =
      VarintSize(key.size()) + key.size() + VarintSize(change_bytes) + change_bytes;
  if (entry_bytes > block_.capacity() - used_) OpenBlock(entry_bytes);

  // Small entries are written in place, into bytes that are zeroed a stretch at a time. The body
  // of a long one is appended, so that it is not written twice.
  const size_t front_bytes = entry_bytes - change_bytes;
  const bool is_long = change_bytes > kMinBlockBytes;
  if (is_long) {
    block_.resize(used_ + front_bytes);
    block_.append(head).append(tail);
  } else if (used_ + entry_bytes > block_.size()) {
    block_.resize(std::min(block_.capacity(), used_ + entry_bytes + 4 * kMinBlockBytes));
  }
  char* const key_copy = WriteVarint(key.size(), block_.data() + used_);
  char* const change = WriteVarint(change_bytes, std::ranges::copy(key, key_copy).out);
  if (!is_long) std::ranges::copy(tail, std::ranges::copy(head, change).out);

  used_ += entry_bytes;
  ++written_.entries;
  return {key_copy, key.size()};
}

EntryBlocks EntryWriter::Finish() {
  CloseBlock();
  closed_bytes_ = 0;
  return std::exchange(written_, {});
}

void EntryWriter::OpenBlock(size_t entry_bytes) {
  CloseBlock();
  const size_t usual_bytes = std::clamp(closed_bytes_, kMinBlockBytes, kMaxBlockBytes);
  block_.reserve(entry_bytes >= kLargeEntryBytes ? entry_bytes
                                                 : std::max(entry_bytes, usual_bytes));
}

void EntryWriter::CloseBlock() {
  if (used_ == 0) return;
  block_.resize(std::exchange(used_, 0));
  if (block_.size() < block_.capacity() / 4 * 3) block_.shrink_to_fit();
  closed_bytes_ += block_.size();
  written_.blocks.push_back(std::exchange(block_, {}));
}

}  // namespace freshet::storage
