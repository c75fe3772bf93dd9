// Every zone of the system's database, as it stands at one moment.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sql/types/datetime.h"

namespace freshet {

struct ZoneState {
  std::string name;
  std::string abbreviation;
  int32_t offset_seconds = 0;
  bool is_summer_time = false;
};

std::vector<ZoneState> ListZonesAt(TimestampTz time);  // In order of name.

}  // namespace freshet
