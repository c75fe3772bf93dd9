// The rows that came too late for a view's operators.
#pragma once

#include <cstdint>
#include <span>

#include "sql/dataflow/operator.h"
#include "sql/plan/time_nodes.h"

namespace freshet {

class LateRows {
 public:
  explicit LateRows(const JobContext& context);

  // Records `rows` of `changes`. Thread-safe.
  void Add(const Batch& changes, std::span<const uint32_t> rows, const Lateness& lateness);

  // Stages what was added. Called when a step ends.
  void Flush();
};

}  // namespace freshet
