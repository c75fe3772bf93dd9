// The checks of foreign keys that a transaction owes at its commit.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"

namespace freshet {

// No row of the key's table may have one of `values` that its parent lacks. That is asked of the
// rows as they then stand, so a check whose cause was rolled back does no harm.
struct KeyCheck {
  RelationId table;
  RelationId key;
  Batch values;
  bool parent_changed = false;  // Which of the two is blamed.
};

struct DeferredChecks {
  bool Defers(const ForeignKey& key) const {
    if (key.deferral == Deferral::kNotDeferrable) return false;
    if (const auto own = by_key.find(key.id); own != by_key.end()) return own->second;
    return all.value_or(key.deferral == Deferral::kInitiallyDeferred);
  }

  // What SET CONSTRAINTS has said.
  std::optional<bool> all;
  std::map<RelationId, bool> by_key;

  std::vector<KeyCheck> checks;
  size_t bytes = 0;
};

}  // namespace freshet
