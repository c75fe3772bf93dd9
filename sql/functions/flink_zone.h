// Flink's local time zone. A call carries its name as a constant, since a view runs in UTC.
#pragma once

#include <memory>
#include <string_view>

#include "sql/types/time_zone.h"

namespace freshet {

// Kernels keep these with compiled.h.
class FlinkZone {
 public:
  // `name` is a value of the setting TimeZone, or empty for UTC. Throws 22023 if there is none.
  explicit FlinkZone(std::string_view name);

  int32_t OffsetSeconds(TimestampTz time) const;
  std::string Abbreviation(TimestampTz time) const;
  Timestamp ToLocal(TimestampTz time) const;

  // Of a time that the clocks repeat, java.time takes the earlier and java.util.Calendar the later.
  TimestampTz EarlierInstant(Timestamp local) const;
  TimestampTz LaterInstant(Timestamp local) const;

 private:
  std::shared_ptr<const TimeZone> zone_;  // Null for UTC.
};

}  // namespace freshet
