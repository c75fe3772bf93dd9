// What the values of logical types stand for. Each function needs a value of the meanings that it
// names, and throws SqlError if SQL has no such value.
#pragma once

#include <cstdint>

#include "sql/types/datetime.h"
#include "sql/types/numeric.h"
#include "wire/avro/avro_input.h"

namespace freshet {

inline constexpr int64_t kAvroEpochDays = kUnixEpochMicros / kMicrosPerDay;  // 1970 as a Date.
inline constexpr int64_t kAvroMicroTick = 1000;

inline bool IsAvroDecimal(AvroMeaning meaning) {
  return meaning >= AvroMeaning::kDecimal && meaning <= AvroMeaning::kVariableDecimal;
}

inline bool IsAvroTimestamp(AvroMeaning meaning) {
  return meaning == AvroMeaning::kInstant || meaning == AvroMeaning::kLocalTimestamp;
}

inline bool IsAvroInterval(AvroMeaning meaning) {
  return meaning == AvroMeaning::kDuration || meaning == AvroMeaning::kElapsed ||
         meaning == AvroMeaning::kTime;
}

Numeric AvroToNumeric(const AvroValue& value, Arena& arena);  // IsAvroDecimal
Date AvroToDate(const AvroValue& value);                      // kDate

// These drop what is finer than a microsecond.
Timestamp AvroToTimestamp(const AvroValue& value);  // IsAvroTimestamp
Time AvroToTime(const AvroValue& value);            // kTime
Interval AvroToInterval(const AvroValue& value);    // IsAvroInterval

}  // namespace freshet
