#include "wire/avro/avro_meanings.h"

#include <array>
#include <cstring>
#include <utility>

#include "wire/formats/debezium_infinity.h"
#include "wire/formats/json_column.h"
#include "wire/formats/twos_complement.h"

namespace freshet {
namespace {

int64_t TicksToMicros(const AvroValue& value) {
  const int64_t ticks = value.integer;
  if (value.node->tick_nanos < kAvroMicroTick)
    return ticks / kAvroMicroTick - int{ticks % kAvroMicroTick < 0};
  int64_t micros = 0;
  if (__builtin_mul_overflow(ticks, value.node->tick_nanos / kAvroMicroTick, &micros))
    ThrowMisfit("it is out of range");
  return micros;
}

}  // namespace

Numeric AvroToNumeric(const AvroValue& value, Arena& arena) {
  if (value.node->meaning == AvroMeaning::kDecimal)
    return NumericFromTwosComplement(value.bytes, value.node->scale, arena);
  AvroInput input(value);
  const bool scale_leads = value.node->meaning == AvroMeaning::kVariableDecimal;
  int32_t scale = scale_leads ? input.ReadInt() : 0;
  const std::string_view coefficient = input.ReadBytes();
  if (!scale_leads) scale = input.ReadInt();
  if (input.remaining() > 0) ThrowMisfit("bytes follow the decimal's scale");
  return NumericFromTwosComplement(coefficient, scale, arena);
}

Date AvroToDate(const AvroValue& value) {
  const int64_t days = value.integer + kAvroEpochDays;
  if (IsDateInRange(days)) return {static_cast<int32_t>(days)};
  const std::optional<Date> infinite = DebeziumInfiniteDate(value.integer);
  if (infinite && value.node->is_debezium) return *infinite;
  ThrowMisfit("date out of range");
}

Timestamp AvroToTimestamp(const AvroValue& value) {
  if (value.node->is_debezium) {
    if (const auto infinite = DebeziumInfiniteTimestamp(value.integer, value.node->tick_nanos))
      return *infinite;
  }
  return TimestampFromUnixMicros(TicksToMicros(value));
}

Time AvroToTime(const AvroValue& value) {
  const int64_t micros = TicksToMicros(value);
  if (micros < 0 || micros > kMicrosPerDay) ThrowMisfit("it is not a time of day");
  return {micros};
}

Interval AvroToInterval(const AvroValue& value) {
  if (value.node->meaning != AvroMeaning::kDuration) return {.micros = TicksToMicros(value)};
  std::array<uint32_t, 3> counts{};
  std::memcpy(counts.data(), value.bytes.data(), sizeof counts);
  const auto [months, days, millis] = counts;
  if (!std::in_range<int32_t>(months) || !std::in_range<int32_t>(days))
    ThrowMisfit("interval out of range");
  return {.micros = int64_t{millis} * 1000,
          .days = static_cast<int32_t>(days),
          .months = static_cast<int32_t>(months)};
}

}  // namespace freshet
