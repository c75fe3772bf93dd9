// The settings, besides the time zone, that decide how values are printed. They belong to the
// thread as the zone does, and have their defaults wherever a ZoneScope asks for UTC.
#pragma once

#include <cstdint>

namespace freshet {

struct OutputStyle {
  bool iso_intervals = false;     // IntervalStyle is iso_8601.
  bool escaped_bytea = false;     // bytea_output is escape.
  int8_t extra_float_digits = 1;  // Any positive value gives the shortest exact form.

  bool operator==(const OutputStyle&) const = default;
};

// Follows later changes of `style`, which outlives it. Goes with a ZoneScope of the same session.
class StyleScope {
 public:
  explicit StyleScope(const OutputStyle& style);
  explicit StyleScope(OutputStyle&&) = delete;
  StyleScope(const StyleScope&) = delete;
  StyleScope& operator=(const StyleScope&) = delete;
  ~StyleScope();

 private:
  const OutputStyle* outer_;
};

OutputStyle SessionStyle();

}  // namespace freshet
