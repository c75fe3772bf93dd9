#include "storage/store/change.h"

#include "storage/store/bag.h"

namespace freshet::storage {

std::string_view ChangeCombiner::CombineSeveral(std::span<const std::string_view> changes) {
  size_t first = changes.size() - 1;
  while (first > 0 && KindOf(changes[first]) == ChangeKind::kAppend) --first;
  if (first == changes.size() - 1) return changes.back();
  const bool replaces = KindOf(changes[first]) != ChangeKind::kAppend;

  joined_.assign(1, static_cast<char>(replaces ? ChangeKind::kPut : ChangeKind::kAppend));
  for (const std::string_view change : changes.subspan(first)) joined_.append(ValueOf(change));

  if (MayCancel(ValueOf(joined_))) {
    consolidated_.assign(1, joined_[0]);
    AppendConsolidated(ValueOf(joined_), consolidated_);
    joined_.swap(consolidated_);
  }
  if (replaces && joined_.size() == 1) joined_[0] = static_cast<char>(ChangeKind::kDelete);
  return joined_;
}

}  // namespace freshet::storage
