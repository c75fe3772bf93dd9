#include "sql/functions/flink_zone.h"

#include <fmt/core.h>

#include "sql/types/sql_error.h"

namespace freshet {

FlinkZone::FlinkZone(std::string_view name) {
  if (name.empty()) return;
  zone_ = TimeZone::ForSetting(name);
  if (zone_ != nullptr) return;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("time zone \"{}\" not recognized", name));
}

int32_t FlinkZone::OffsetSeconds(TimestampTz time) const {
  return zone_ == nullptr ? 0 : zone_->OffsetSeconds(time);
}

std::string FlinkZone::Abbreviation(TimestampTz time) const {
  return zone_ == nullptr ? "UTC" : zone_->Abbreviation(time);
}

Timestamp FlinkZone::ToLocal(TimestampTz time) const {
  return zone_ == nullptr ? Timestamp{time.micros} : zone_->ToLocal(time);
}

TimestampTz FlinkZone::EarlierInstant(Timestamp local) const {
  const TimestampTz later = LaterInstant(local);
  if (zone_ == nullptr || !IsFinite(local)) return later;
  const int64_t offset_before = OffsetSeconds({later.micros - kMicrosPerDay});
  const TimestampTz earlier{local.micros - offset_before * kMicrosPerSecond};
  return earlier < later && OffsetSeconds(earlier) == offset_before ? earlier : later;
}

TimestampTz FlinkZone::LaterInstant(Timestamp local) const {
  return zone_ == nullptr ? TimestampTz{local.micros} : zone_->FromLocal(local);
}

}  // namespace freshet
