// Finds the versions of each key in the right side of a temporal join by event time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/plan/plan.h"

namespace freshet {

struct Versions {
  // A row for each version, even one that is soon replaced or that a filter leaves out. It starts
  // with the columns of the side that it was found in.
  Plan plan;

  std::vector<uint32_t> key;
  std::vector<std::optional<size_t>> key_part;  // For each of that side's columns, if it is one.
  uint32_t time = 0;
  std::optional<uint32_t> deleted;  // These two are as in TemporalJoin.
  std::vector<SortKey> ties;
  std::optional<uint32_t> passes;  // Is true for the versions that the side shows.
};

// `side` is as it was bound. Throws if it has no versions.
Versions FindVersions(Plan side);

}  // namespace freshet
