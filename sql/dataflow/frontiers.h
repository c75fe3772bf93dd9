// Where each frontier of a job's timeline stands, in microseconds. All start at -infinity.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sql/plan/timeline.h"

namespace freshet {

class Frontiers {
 public:
  explicit Frontiers(const Timeline* timeline);  // It may be null, and outlives this.

  int64_t operator[](FrontierId id) const { return values_[static_cast<size_t>(id)]; }

  // Works them out from the clock and the inputs' frontiers. None goes back. Returns whether any
  // has moved.
  bool Advance(TimestampTz now, const std::function<int64_t(const InputFrontier&)>& input);

  // To store them, and to put them back after a restart or a failed step.
  std::span<const int64_t> values() const { return values_; }
  void Restore(std::span<const int64_t> values) { values_.assign(values.begin(), values.end()); }

 private:
  std::span<const Frontier> rules_;
  std::vector<int64_t> values_;
};

}  // namespace freshet
