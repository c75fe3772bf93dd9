// A write-back cache over one keyspace, for an operator that works row by row on one thread.
//
// Stored form: key -> a fixed number of strings, each with its length. An entry whose strings are
// all empty is absent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/sharded_operator.h"
#include "sql/dataflow/state_writer.h"

namespace freshet {

class RecordCache {
 public:
  RecordCache(const JobContext& context, storage::KeyspaceId keyspace, size_t parts);

  // The entry of each key. Entries last until Flush, and their strings until the next Load.
  std::vector<uint32_t> Load(const HashedKeys& keys);
  uint32_t EntryOf(std::string_view loaded_key);

  std::string_view key(uint32_t entry) const { return index_.key(entry); }
  size_t width() const { return width_; }

  // One that is changed must be marked.
  std::string* parts(uint32_t entry) { return &parts_[entry * width_]; }
  void MarkChanged(uint32_t entry) {
    if (!std::exchange(entries_[entry].is_changed, true)) changed_.push_back(entry);
  }
  std::string& Change(uint32_t entry, size_t part = 0) {
    MarkChanged(entry);
    return parts(entry)[part];
  }
  std::span<const uint32_t> changed() const { return changed_; }

  // If they are many, puts them in the order of memory, which is much quicker to walk.
  void SortChanged();

  void Flush();

  // After Flush. Takes out the keys from `first` to before `end`, which are never changed again,
  // and shows each to `visit` if there is one. One `first` is only given with rising ends.
  using Visit = std::function<void(std::string_view key, std::span<const std::string_view> parts)>;
  void TakeRange(const std::string& first, const std::string& end, const Visit& visit = nullptr);

  void Evict();  // After Flush.
  size_t bytes() const;

 private:
  struct Entry {
    UseStamp last_used = 0;
    uint32_t bytes = 0;  // As stored; 0 if it is absent there.
    bool is_changed = false;
  };

  bool IsTaken(std::string_view key) const;
  void KeepUsedAfter(UseStamp stamp);

  storage::Store& store_;
  storage::KeyspaceId keyspace_;
  StateWriter writer_;
  size_t width_;
  bool is_complete_;  // Every stored key is in the index, so a new one needs no look-up.
  KeyIndex index_;
  std::vector<Entry> entries_;
  std::vector<std::string> parts_;
  std::vector<uint32_t> changed_;
  std::map<std::string, std::string, std::less<>> taken_;  // Ranges that entries may still lie in.
  size_t stored_bytes_ = 0;
  size_t stored_entries_ = 0;
  size_t swept_entries_ = 0;  // How many were left when it last dropped any.
  UseStamp stamp_ = 0;
};

}  // namespace freshet
