// A change is what one layer says about one key: a byte for its kind, then a value or a bag. Runs
// and RocksDB hold changes in the same form, so they pass from one to the other untouched.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace freshet::storage {

// These values are stored.
enum class ChangeKind : char { kPut = 1, kDelete = 2, kAppend = 3 };

inline ChangeKind KindOf(std::string_view change) { return static_cast<ChangeKind>(change[0]); }
inline std::string_view ValueOf(std::string_view change) { return change.substr(1); }

// An append whose weights have all cancelled.
inline bool HasNoEffect(std::string_view change) {
  return change.size() == 1 && KindOf(change) == ChangeKind::kAppend;
}

// Whether the key exists, if nothing lies below `change`.
inline bool LeavesValue(std::string_view change) {
  return change.size() > 1 || KindOf(change) == ChangeKind::kPut;
}

// Turns successive changes of a key into one with the same effect.
class ChangeCombiner {
 public:
  // `changes` is oldest first and not empty. The result is one of them, or lasts until next time.
  std::string_view Combine(std::span<const std::string_view> changes) {
    return changes.size() == 1 ? changes[0] : CombineSeveral(changes);
  }

 private:
  std::string_view CombineSeveral(std::span<const std::string_view> changes);

  std::string joined_;
  std::string consolidated_;
};

}  // namespace freshet::storage
