#include "sql/types/session_zone.h"

#include <utility>

namespace freshet {
namespace {

thread_local const ZonePtr* current_zone = nullptr;

}  // namespace

ZoneScope::ZoneScope() : outer_(std::exchange(current_zone, nullptr)) {}
ZoneScope::ZoneScope(const ZonePtr& zone) : outer_(std::exchange(current_zone, &zone)) {}
ZoneScope::~ZoneScope() { current_zone = outer_; }

bool InSessionScope() { return current_zone != nullptr; }

const TimeZone* SessionZone() { return current_zone != nullptr ? current_zone->get() : nullptr; }

int32_t SessionOffsetSeconds(TimestampTz time) {
  const TimeZone* zone = SessionZone();
  return zone != nullptr ? zone->OffsetSeconds(time) : 0;
}

Timestamp ToSessionTime(TimestampTz time) {
  // Unchecked, so that the first and last moments of the range can be printed in any zone.
  if (!IsFinite(Timestamp{time.micros})) return {time.micros};
  return {time.micros + SessionOffsetSeconds(time) * kMicrosPerSecond};
}

TimestampTz FromSessionTime(Timestamp local) {
  const TimeZone* zone = SessionZone();
  return zone != nullptr ? zone->FromLocal(local) : TimestampTz{local.micros};
}

TimestampTz AddInSessionZone(TimestampTz time, const Interval& interval) {
  const TimeZone* zone = SessionZone();
  if (zone == nullptr) return {Add(Timestamp{time.micros}, interval).micros};
  if (interval.months != 0)
    time = zone->FromLocal(Add(zone->ToLocal(time), Interval{.months = interval.months}));
  if (interval.days != 0)
    time = zone->FromLocal(Add(zone->ToLocal(time), Interval{.days = interval.days}));
  return {Add(Timestamp{time.micros}, Interval{.micros = interval.micros}).micros};
}

}  // namespace freshet
