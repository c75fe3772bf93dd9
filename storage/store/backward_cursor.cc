#include "storage/store/backward_cursor.h"

#include <algorithm>

#include "storage/store/merged_reader.h"

namespace freshet::storage {
namespace {

// A stretch starts short, since its reader may want one key, and doubles while it is small.
constexpr size_t kFirstKeys = 16;
constexpr size_t kMostKeys = 1024;
constexpr size_t kSmallStretchBytes = size_t{1} << 20;

}  // namespace

BackwardCursor::BackwardCursor(const KeyspaceView& view, KeyRange range)
    : unread_(std::move(range)), keys_per_layer_(kFirstKeys) {
  if (view.base_) layers_.push_back(view.base_);
  if (view.layers_) layers_.insert(layers_.end(), view.layers_->begin(), view.layers_->end());
}

bool BackwardCursor::Next() {
  if (!stretch_.empty()) stretch_.pop_back();
  while (stretch_.empty() && unread_.EndsAfter(unread_.first)) ReadStretch();
  return !stretch_.empty();
}

void BackwardCursor::ReadStretch() {
  KeyRange range = unread_;
  for (const LayerPtr& layer : layers_) range.first = layer->KeyFromEnd(range, keys_per_layer_);
  unread_.end = range.first;

  size_t bytes = 0;
  for (MergedReader reader(layers_, std::move(range)); reader.Next();) {
    if (!LeavesValue(reader.change())) continue;
    stretch_.emplace_back(reader.key(), ValueOf(reader.change()));
    bytes += reader.key().size() + reader.change().size();
  }
  keys_per_layer_ = bytes < kSmallStretchBytes ? std::min(2 * keys_per_layer_, kMostKeys)
                                               : std::max<size_t>(keys_per_layer_ / 2, 1);
}

}  // namespace freshet::storage
