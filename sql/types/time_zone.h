// Offsets of named time zones, east of UTC. Names match in any letter case.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sql/types/datetime.h"

namespace freshet {

struct ZoneAbbreviation {
  std::string_view name;
  int32_t offset_minutes;
  bool ambiguous = false;  // Other parts of the world mean another zone by it.
};

// The common ones, such as UTC and CEST, with PostgreSQL's default meanings.
std::optional<ZoneAbbreviation> FindZoneAbbreviation(std::string_view name);

// The offset in seconds at a local time in a zone of the system's database, such as Europe/Oslo.
// As in PostgreSQL, a time that the clocks skip takes the offset from before the change, and one
// that they repeat takes the offset from after it.
std::optional<int32_t> FindZoneOffset(std::string_view name, CivilDate date, int64_t micros_of_day);

// How the system's database spells the name, if it has that zone.
std::optional<std::string> FindZoneName(std::string_view name);

// A zone as AT TIME ZONE takes it: an abbreviation, a name in the system's database, or an offset
// in the style of POSIX, such as UTC+3, which counts hours west. Infinite times stay as they are.
class TimeZone {
 public:
  explicit TimeZone(std::string_view name);  // Throws 22023 if there is none.
  ~TimeZone();

  // As the setting TimeZone takes it: CET is then the zone with summer time, and PST is none.
  // Null if there is none.
  static std::shared_ptr<const TimeZone> ForSetting(std::string_view name);

  // One from which the constructor makes this zone again. A colon before a name means the
  // database's zone, and not the abbreviation.
  const std::string& name() const { return name_; }

  int32_t OffsetSeconds(TimestampTz time) const;
  std::string Abbreviation(TimestampTz time) const;  // Of a zone from ForSetting.

  Timestamp ToLocal(TimestampTz time) const;
  TimestampTz FromLocal(Timestamp local) const;  // With the offset that FindZoneOffset gives.

 private:
  struct Rules;
  TimeZone() = default;

  std::string name_;
  std::unique_ptr<const Rules> rules_;  // Null if the offset is fixed.
  int64_t fixed_offset_seconds_ = 0;
  std::string fixed_abbreviation_;
};

}  // namespace freshet
