// Tiered merging, which keeps the number of runs in a stack logarithmic in their size.
//
// Rule: merge eight or more neighbouring runs, when together they are at least four times the
//       largest. A byte is thus copied at most once each time that its run grows fourfold.
#pragma once

#include <cstdint>
#include <span>

#include "storage/store/layer.h"

namespace freshet::storage {

struct MergeLimits {
  size_t run_bytes = SIZE_MAX;    // A larger run is left as it is.
  size_t total_bytes = SIZE_MAX;  // Of one merge.
};

// The part of `layers` that should become one run; empty if none should.
std::span<const LayerPtr> ChooseMerge(std::span<const LayerPtr> layers, const MergeLimits& limits);

// How many layers at the top of `layers` the next spill should rewrite along with its runs.
// The rule is the same, but waits for sixteen: this copy goes through the disk.
size_t CountSpillsToMerge(std::span<const LayerPtr> layers);

RunPtr MergeLayers(std::span<const LayerPtr> layers);

// Puts `replacement` in the place of `old`. False if `layers` no longer has that sequence.
bool ReplaceLayers(Layers& layers, std::span<const LayerPtr> old, LayerPtr replacement);

}  // namespace freshet::storage
