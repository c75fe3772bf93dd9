// Ranges of keys in byte order, and sets of them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace freshet::storage {

// From `first` up to but not including `end`. By default, every key.
struct KeyRange {
  std::string first;
  std::optional<std::string> end;

  static KeyRange WithPrefix(std::string_view prefix);

  bool IsEverything() const { return first.empty() && !end; }
  bool EndsAfter(std::string_view key) const { return !end || key < *end; }
};

class RangeSet {
 public:
  void Add(KeyRange range);
  void Add(const RangeSet& other);

  // The range that holds `key`, or null.
  const KeyRange* Find(std::string_view key) const {
    return ranges_.empty() ? nullptr : Search(key);
  }
  bool IsEverything() const { return !ranges_.empty() && ranges_[0].IsEverything(); }

  // In order. No two touch.
  std::span<const KeyRange> ranges() const { return ranges_; }

  void AppendEncoded(std::string& out) const;
  static RangeSet Decode(const char*& in);

 private:
  const KeyRange* Search(std::string_view key) const;

  std::vector<KeyRange> ranges_;
};

}  // namespace freshet::storage
