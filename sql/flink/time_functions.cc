// Types Flink's functions of dates and times, and gives them the local zone.

#include <fmt/core.h>

#include <utility>

#include "sql/expr/build.h"
#include "sql/flink/casts.h"
#include "sql/flink/function_call.h"
#include "sql/flink/literals.h"
#include "sql/flink/operators.h"
#include "sql/functions/flink_time_unit.h"
#include "sql/functions/flink_types.h"

namespace freshet {
namespace {

constexpr int32_t kMillis = 3;  // As a precision.
constexpr std::string_view kDefaultPattern = "yyyy-MM-dd HH:mm:ss";

FlinkTimeUnit UnitNamed(std::string_view name, FlinkTimeUnit finest, const FlinkCall& call) {
  using enum FlinkTimeUnit;
  constexpr std::pair<std::string_view, FlinkTimeUnit> kUnits[] = {{"millennium", kMillennium},
                                                                   {"century", kCentury},
                                                                   {"decade", kDecade},
                                                                   {"year", kYear},
                                                                   {"quarter", kQuarter},
                                                                   {"month", kMonth},
                                                                   {"week", kWeek},
                                                                   {"day", kDay},
                                                                   {"dayofmonth", kDay},
                                                                   {"hour", kHour},
                                                                   {"minute", kMinute},
                                                                   {"second", kSecond},
                                                                   {"millisecond", kMillisecond},
                                                                   {"microsecond", kMicrosecond},
                                                                   {"nanosecond", kNanosecond},
                                                                   {"epoch", kEpoch},
                                                                   {"dow", kDayOfWeek},
                                                                   {"dayofweek", kDayOfWeek},
                                                                   {"isodow", kIsoDayOfWeek},
                                                                   {"doy", kDayOfYear},
                                                                   {"dayofyear", kDayOfYear},
                                                                   {"isoyear", kIsoYear}};
  for (const auto& [spelling, unit] : kUnits) {
    if (spelling == name && unit <= finest) return unit;
  }
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("unit \"{}\" is not recognized by {}", name, call.name()))
      .At(call.position());
}

FlinkTimeUnit TakeUnit(FlinkCall& call, size_t index,
                       FlinkTimeUnit finest = FlinkTimeUnit::kMicrosecond) {
  return UnitNamed(call.TakeConstant(index, TypeId::kText).Get<std::string_view>(), finest, call);
}

Expr UnitLiteral(FlinkTimeUnit unit) { return IntLiteral(static_cast<int32_t>(unit)); }
Expr ZoneLiteral(const FlinkCall& call) { return TextLiteral(LocalZone(call.context())); }

Expr TakePattern(FlinkCall& call, size_t index) {
  return index < call.size() ? call.TakeText(index) : TextLiteral(kDefaultPattern);
}

Expr TakeTime(FlinkCall& call, size_t index) {
  if (IsPointInTime(call.TypeOf(index))) return call.Take(index).expr;
  return call.Take(index, TypeId::kTimestamp);
}

// A plain cast would use the zone of the session.
Expr InUtc(Expr instant) {
  return MakeCallAs(TypeId::kTimestamp, "flink_try_cast",
                    ExprList(std::move(instant), TextLiteral("")));
}

// The time at which the row was read, in the type that the name asks for.
Expr Clock(FlinkCall& call) {
  const std::string_view name = call.name();
  Type type(TypeId::kTimestampTz, kMillis);
  Expr now = MakeCallAs(type, "proctime", {});
  if (name == "localtimestamp") type.id = TypeId::kTimestamp;
  if (name == "current_date") type = TypeId::kDate;
  if (name == "current_time" || name == "localtime") type = Type(TypeId::kTime, 0);
  return FlinkConvert(std::move(now), type, LocalZone(call.context()));
}

Expr FieldOf(FlinkTimeUnit unit, FlinkCall& call, size_t index) {
  const TypeId given = call.TypeOf(index).id;
  const bool is_of_day = unit >= FlinkTimeUnit::kHour && unit <= FlinkTimeUnit::kEpoch;
  if (given == TypeId::kTime && !is_of_day) throw call.Mismatch();
  if (given == TypeId::kInterval)
    return MakeCall("flink_extract", call.Take(index).expr, UnitLiteral(unit));
  return MakeCall("flink_extract", call.Take(index, TypeId::kTimestamp), UnitLiteral(unit));
}

Expr Extract(FlinkCall& call) {
  return FieldOf(TakeUnit(call, 0, FlinkTimeUnit::kIsoYear), call, 1);
}

Expr NamedField(FlinkCall& call) {
  return FieldOf(UnitNamed(call.name(), FlinkTimeUnit::kIsoYear, call), call, 0);
}

Expr TimestampAdd(FlinkCall& call) {
  const FlinkTimeUnit unit = TakeUnit(call, 0);
  Expr length = MakeCall("flink_interval", call.Take(1, TypeId::kInt64), UnitLiteral(unit));
  Expr time = TakeTime(call, 2);
  if (time.type.id == TypeId::kDate && unit > FlinkTimeUnit::kDay)
    time = MakeCast(std::move(time), TimestampType(TypeId::kTimestamp, kMaxTimePrecision));
  return ShiftFlinkTime("+", std::move(time), std::move(length));
}

Expr TimestampDiff(FlinkCall& call) {
  const FlinkTimeUnit unit = TakeUnit(call, 0);
  // Between two instants, the clocks' changes do not count.
  const bool are_instants =
      call.TypeOf(1).id == TypeId::kTimestampTz && call.TypeOf(2).id == TypeId::kTimestampTz;
  const auto take = [&](size_t index) {
    return are_instants ? InUtc(call.Take(index).expr) : call.Take(index, TypeId::kTimestamp);
  };
  return MakeCall("flink_time_difference", ExprList(take(1), take(2), UnitLiteral(unit)));
}

Expr DateFormat(FlinkCall& call) {
  if (call.TypeOf(0).id != TypeId::kTimestampTz) return call.Apply("flink.date_format");
  return MakeCall("flink_format_instant",
                  ExprList(call.Take(0).expr, call.TakeText(1), ZoneLiteral(call)));
}

Expr FromUnixTime(FlinkCall& call) {
  if (!IsNumber(call.TypeOf(0)) && call.TypeOf(0).id != TypeId::kUnknown) throw call.Mismatch();
  Expr seconds = FlinkConvert(call.Take(0), TypeId::kInt64, call.context());
  return MakeCall("flink_from_unixtime",
                  ExprList(ZoneLiteral(call), std::move(seconds), TakePattern(call, 1)));
}

Expr UnixTimestamp(FlinkCall& call) {
  if (call.size() > 0) {
    return MakeCall("flink_unix_timestamp",
                    ExprList(ZoneLiteral(call), call.TakeText(0), TakePattern(call, 1)));
  }
  return MakeCall("flink_extract", InUtc(Clock(call)), UnitLiteral(FlinkTimeUnit::kEpoch));
}

Expr ToTimestamp(FlinkCall& call) {
  Expr time = call.Apply("flink.to_timestamp");
  time.type.modifier = kMillis;
  return time;
}

Expr ToInstant(FlinkCall& call) {
  const Type type(TypeId::kTimestampTz, kMillis);
  if (IsCharacterString(call.TypeOf(0))) {
    Expr zone = call.size() == 3 ? call.TakeText(2) : TextLiteral("UTC");
    return MakeCallAs(type, "flink_instant",
                      ExprList(call.TakeText(0), TakePattern(call, 1), std::move(zone)));
  }
  if (call.size() == 3) throw call.Mismatch();
  Expr precision = call.size() == 2 ? call.Take(1, TypeId::kInt32) : IntLiteral(kMillis);
  return MakeCallAs(type, "flink_instant",
                    ExprList(call.Take(0, TypeId::kNumeric), std::move(precision)));
}

constexpr FlinkFunction kTimeFunctions[] = {
    {"current_date", 0, 0, Clock},
    {"current_row_timestamp", 0, 0, Clock},
    {"current_time", 0, 0, Clock},
    {"current_timestamp", 0, 0, Clock},
    {"date_format", 2, 2, DateFormat},
    {"dayofmonth", 1, 1, NamedField},
    {"dayofweek", 1, 1, NamedField},
    {"dayofyear", 1, 1, NamedField},
    {"extract", 2, 2, Extract},
    {"from_unixtime", 1, 2, FromUnixTime},
    {"hour", 1, 1, NamedField},
    {"localtime", 0, 0, Clock},
    {"localtimestamp", 0, 0, Clock},
    {"minute", 1, 1, NamedField},
    {"month", 1, 1, NamedField},
    {"now", 0, 0, Clock},
    {"proctime", 0, 0, Clock},
    {"quarter", 1, 1, NamedField},
    {"second", 1, 1, NamedField},
    {"timestampadd", 3, 3, TimestampAdd},
    {"timestampdiff", 3, 3, TimestampDiff},
    {"to_timestamp", 1, 2, ToTimestamp},
    {"to_timestamp_ltz", 1, 3, ToInstant},
    {"unix_timestamp", 0, 2, UnixTimestamp},
    {"week", 1, 1, NamedField},
    {"year", 1, 1, NamedField},
};

}  // namespace

std::span<const FlinkFunction> FlinkTimeFunctions() { return kTimeFunctions; }

Expr RoundFlinkTime(FlinkCall& call) {
  const FlinkTimeUnit unit = TakeUnit(call, 1);
  Expr local = call.Take(0, TypeId::kTimestamp);
  const Type type = call.TypeOf(0).id == TypeId::kUnknown ? local.type : call.TypeOf(0);
  Expr rounded = MakeCallAs(Type(TypeId::kTimestamp, type.modifier),
                            call.name() == "floor" ? "flink_floor_time" : "flink_ceil_time",
                            ExprList(std::move(local), UnitLiteral(unit)));
  return FlinkConvert(std::move(rounded), type, LocalZone(call.context()));
}

}  // namespace freshet
