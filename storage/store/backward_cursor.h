// Walks keys from the last to the first. Layers can be merged only forwards, so it reads one short
// stretch of keys after another, each ending where the one before began.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/store/key_range.h"
#include "storage/store/version.h"

namespace freshet::storage {

// It keeps what it reads alive, and belongs to one thread at a time.
class BackwardCursor {
 public:
  BackwardCursor(const KeyspaceView& view, KeyRange range);

  // Moves to the key before, the last at first. The views below last until it is called again.
  bool Next();
  std::string_view key() const { return stretch_.back().first; }
  std::string_view value() const { return stretch_.back().second; }

 private:
  void ReadStretch();

  Layers layers_;
  KeyRange unread_;
  size_t keys_per_layer_;                                     // In the next stretch, at most.
  std::vector<std::pair<std::string, std::string>> stretch_;  // Ends with the current key.
};

}  // namespace freshet::storage
