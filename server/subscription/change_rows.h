// The rows that a subscriber receives. Their columns are those of BoundSubscription.
#pragma once

#include <cstdint>
#include <span>

#include "sql/binder/bound_timing.h"
#include "sql/types/batch.h"

namespace freshet {

// `changes` are from NetChanges under the format's key, or have that form already.
Batch MakeChangeRows(const Batch& changes, const ChangeFormat& format, int64_t timestamp);

// Makes the row that says that no change before a timestamp is still to come.
class ProgressRows {
 public:
  explicit ProgressRows(std::span<const Type> types);

  Batch At(int64_t timestamp) const;

 private:
  Batch row_;
};

}  // namespace freshet
