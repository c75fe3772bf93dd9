#include "storage/store/run_merge.h"

#include <algorithm>
#include <utility>

#include "storage/store/merged_reader.h"
#include "storage/store/run_layer.h"

namespace freshet::storage {
namespace {

constexpr size_t kMinRuns = 8;
constexpr size_t kMinSpills = 16;
constexpr size_t kMinGrowth = 4;

// Smaller runs count as this size: copying them costs less than keeping them apart.
constexpr size_t kSmallRunBytes = size_t{4} << 10;

}  // namespace

std::span<const LayerPtr> ChooseMerge(std::span<const LayerPtr> layers, const MergeLimits& limits) {
  std::span<const LayerPtr> chosen;
  size_t end = layers.size();
  size_t total = 0;
  size_t largest = 0;
  for (size_t first = layers.size(); first-- > 0;) {
    const size_t bytes = std::max(layers[first]->bytes(), kSmallRunBytes);
    total += bytes;
    largest = std::max(largest, bytes);
    if (!layers[first]->in_memory() || bytes > limits.run_bytes || total > limits.total_bytes) {
      if (!chosen.empty()) break;
      end = first;
      total = 0;
      largest = 0;
    } else if (end - first >= kMinRuns && total >= largest * kMinGrowth) {
      chosen = layers.subspan(first, end - first);
    }
  }
  return chosen;
}

size_t CountSpillsToMerge(std::span<const LayerPtr> layers) {
  size_t chosen = 0;
  size_t total = 0;
  size_t largest = 0;
  for (size_t count = 1; count <= layers.size(); ++count) {
    const size_t bytes = layers[layers.size() - count]->bytes();
    total += bytes;
    largest = std::max(largest, bytes);
    if (count >= kMinSpills && total >= largest * kMinGrowth) chosen = count;
  }
  return chosen;
}

RunPtr MergeLayers(std::span<const LayerPtr> layers) {
  MergedReader reader(layers);
  EntryWriter writer;
  while (reader.Next()) writer.Add(reader.key(), reader.change());
  return std::make_shared<const Run>(writer.Finish(), reader.deleted());
}

bool ReplaceLayers(Layers& layers, std::span<const LayerPtr> old, LayerPtr replacement) {
  // From the top: a run can be staged twice, and an older copy may be claimed by a fold.
  const auto found = std::ranges::find_end(layers, old);
  if (found.empty()) return false;
  found.front() = std::move(replacement);
  layers.erase(found.begin() + 1, found.end());
  return true;
}

}  // namespace freshet::storage
