// Accumulators whose groups can be joined, as sessions are.
#pragma once

#include <cstdint>
#include <memory>

#include "sql/functions/aggregate.h"

namespace freshet {

class MergingAccumulator : public Accumulator {
 public:
  // Adds to `group` the rows of the state that Save wrote at `in`, and advances that.
  virtual void Merge(uint32_t group, const char*& in) = 0;
};

// Of any kind but kCollect.
std::unique_ptr<MergingAccumulator> MakeMergingAccumulator(AggregateKind kind, Type argument);

}  // namespace freshet
