// Reads a stack of layers as if it were one. Scans, merges, spills and folds all go through it.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "storage/store/change.h"
#include "storage/store/layer.h"

namespace freshet::storage {

class MergedReader {
 public:
  // `layers` is oldest first. The layers outlive the reader.
  explicit MergedReader(std::span<const LayerPtr> layers, KeyRange range = {});

  // What the stack deletes of whatever lies below it.
  const RangeSet& deleted() const { return deleted_; }

  // Moves to the next key that the stack changes, the first at first.
  bool Next();
  std::string_view key() const { return current_.front()->reader->key(); }
  std::string_view change() const { return change_; }

 private:
  struct Source {
    std::unique_ptr<LayerReader> reader;
    RangeSet hidden;  // What newer layers delete.
    size_t position;  // In the stack.
    unsigned __int128 prefix = 0;
  };

  struct ComesAfter {
    bool operator()(const Source* a, const Source* b) const;
  };

  static bool IsBefore(const Source& a, const Source& b);
  bool Settle(Source& source) const;
  bool HeapHasKeyOf(const Source& source) const;
  void Push(Source* source);
  Source* Pop();
  bool Advance();

  KeyRange range_;
  RangeSet deleted_;
  std::vector<Source> sources_;
  std::vector<Source*> heap_;     // Those past the current key.
  std::vector<Source*> current_;  // Those at it, oldest first.
  std::vector<std::string_view> changes_;
  ChangeCombiner combiner_;
  std::string_view change_;
};

}  // namespace freshet::storage
