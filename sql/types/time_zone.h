// Offsets of named time zones, east of UTC. Names match in any letter case.
#pragma once

#include <cstdint>
#include <optional>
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

}  // namespace freshet
