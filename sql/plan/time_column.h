// What a plan knows of time. A frontier is a time that only rises, before which no more changes
// are expected. A view works its frontiers out once a step, from its inputs' watermarks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sql/expr/expr.h"

namespace freshet {

// A place in a Timeline (timeline.h). The watermark of a source or a table is its number 0.
enum class FrontierId : uint32_t {};

// The numbers are stored: add, never renumber.
enum class TimeRole : uint8_t {
  kEventTime = 0,
  kProcessingTime = 1,
  kWindowEnd = 2,
  kWindowStart = 3,
  kWindowTime = 4,     // The last millisecond of a window.
  kLastWindowEnd = 5,  // Of the windows that a row is in.
  kSessionEnd = 6,
};

// A timestamp or timestamptz column that has a frontier.
struct TimeColumn {
  bool may_be_behind() const { return bound.has_value(); }

  uint32_t column = 0;
  TimeRole role = TimeRole::kEventTime;

  // Its frontier is `from_root`, whose column 0 is the frontier `root`. The columns of one window
  // share the frontier of its end as their root.
  FrontierId root{};
  Expr from_root;

  // Present until late rows have been taken out. A row is late if its value is less than this,
  // whose column 0 is the row's arrival watermark.
  std::optional<Expr> bound;
};
using TimeColumns = std::vector<TimeColumn>;

// That of a source or a table with a watermark.
TimeColumn WatermarkedColumn(uint32_t column, Type type);

const TimeColumn* FindTime(const TimeColumns& times, uint32_t column);  // Null if it is none.

}  // namespace freshet
