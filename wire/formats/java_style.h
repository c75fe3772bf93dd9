// The choices within the way that Flink's formats read and write values, which is Java's.
#pragma once

namespace freshet {

struct JavaStyle {
  bool iso_timestamps = false;  // A T stands between the date and the time, and not a space.

  // Of reading. Names match only in their exact case.
  bool forgives_values = false;  // One that does not fit is NULL, and its row goes on.
  bool requires_fields = false;  // A JSON object that lacks one does not fit.
  bool short_dates = false;      // 2024-3-1 is a date, and 10:00 a time.

  // Of writing.
  bool strips_decimals = false;  // 100.00 is 1E+2.
  bool omits_nulls = false;      // From a JSON object, unless it is a map.
};

}  // namespace freshet
