// Where one partition's watermark stands, in microseconds.
#pragma once

#include <cstdint>
#include <string>

#include "sql/types/datetime.h"

namespace freshet {

inline constexpr int64_t kNoWatermark = kTimestampMinusInfinity.micros;

struct PartitionWatermark {
  int64_t value = kNoWatermark;
  bool is_idle = false;
  bool counts = true;   // Towards its relation's.
  std::string warning;  // While a record has put it far in the future.
};

}  // namespace freshet
