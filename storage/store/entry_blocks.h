// The bytes of a run, in memory and in the log alike: entries (a sized key, then a sized change)
// packed into blocks. Blocks let a run grow without being copied, and are small enough for the
// allocator to reuse, which saves page faults.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "storage/runtime/varint.h"

namespace freshet::storage {

struct Entry {
  std::string_view key;
  std::string_view change;
};

inline Entry ReadEntry(const char*& in) {
  const std::string_view key = ReadSized(in);
  return {key, ReadSized(in)};
}

inline std::string_view KeyOfEntry(const char* entry) { return ReadSized(entry); }

struct EntryBlocks {
  std::vector<std::string> blocks;  // None is empty, and no entry spans two.
  size_t entries = 0;

  // Calls visit(start of the entry) for each.
  template <typename Visit>
  void ForEach(Visit&& visit) const {
    for (const std::string& block : blocks) {
      for (const char* in = block.data(); in != block.data() + block.size(); ReadEntry(in)) {
        visit(in);
      }
    }
  }
};

class EntryWriter {
 public:
  // Adds an entry whose change is `head` and then `tail`. Returns the copy of the key, which lasts
  // until the next call.
  std::string_view Add(std::string_view key, std::string_view head, std::string_view tail = {});

  size_t entries() const { return written_.entries; }
  size_t bytes() const { return closed_bytes_ + used_; }

  // Leaves the writer empty.
  EntryBlocks Finish();

 private:
  void OpenBlock(size_t entry_bytes);
  void CloseBlock();

  EntryBlocks written_;
  size_t closed_bytes_ = 0;
  std::string block_;
  size_t used_ = 0;  // Of `block_`.
};

}  // namespace freshet::storage
