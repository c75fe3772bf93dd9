#include "sql/functions/date_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>
#include <unordered_map>

#include "sql/functions/ascii.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

// PostgreSQL ignores the rest of a name, so that "milliseconds" is "millisecon".
constexpr size_t kSignificantLetters = 10;

using UnitsByName = std::unordered_map<std::string_view, DateUnit>;

UnitsByName ListUnits() {
  UnitsByName units;
  const auto add = [&](DateUnit unit, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) units.emplace(name, unit);
  };
  add(DateUnit::kMicrosecond, {"microsecon", "us", "usec", "usecs", "usecond", "useconds"});
  add(DateUnit::kMillisecond, {"millisecon", "ms", "msec", "msecs", "msecond", "mseconds"});
  add(DateUnit::kSecond, {"second", "seconds", "s", "sec", "secs"});
  add(DateUnit::kMinute, {"minute", "minutes", "m", "min", "mins"});
  add(DateUnit::kHour, {"hour", "hours", "h", "hr", "hrs"});
  add(DateUnit::kDay, {"day", "days", "d"});
  add(DateUnit::kWeek, {"week", "weeks", "w"});
  add(DateUnit::kMonth, {"month", "months", "mon", "mons"});
  add(DateUnit::kQuarter, {"quarter", "qtr"});
  add(DateUnit::kYear, {"year", "years", "y", "yr", "yrs"});
  add(DateUnit::kDecade, {"decade", "decades", "dec", "decs"});
  add(DateUnit::kCentury, {"century", "centuries", "c", "cent"});
  add(DateUnit::kMillennium, {"millennium", "millennia", "mil", "mils"});
  add(DateUnit::kTimeZone, {"timezone", "timezone_h", "timezone_m"});
  add(DateUnit::kDayOfWeek, {"dow"});
  add(DateUnit::kIsoDayOfWeek, {"isodow"});
  add(DateUnit::kDayOfYear, {"doy"});
  add(DateUnit::kIsoYear, {"isoyear"});
  add(DateUnit::kJulian, {"julian", "j", "jd"});
  add(DateUnit::kEpoch, {"epoch"});
  return units;
}

std::string UnitMessage(std::string_view name, std::string_view fault, TypeId type) {
  std::string lower(name);
  std::ranges::transform(lower, lower.begin(), ToAsciiLower);
  return fmt::format("unit \"{}\" not {} for type {}", lower, fault, TypeName(type));
}

}  // namespace

DateUnit ParseDateUnit(std::string_view name, TypeId type) {
  static const UnitsByName units = ListUnits();
  std::array<char, kSignificantLetters> lower{};
  const std::string_view significant = name.substr(0, lower.size());
  std::ranges::transform(significant, lower.begin(), ToAsciiLower);
  const auto found = units.find({lower.data(), significant.size()});
  if (found == units.end()) ThrowUnknownUnit(name, type);
  return found->second;
}

void ThrowUnknownUnit(std::string_view name, TypeId type) {
  throw SqlError(SqlState::kInvalidParameterValue, UnitMessage(name, "recognized", type));
}

void ThrowUnsupportedUnit(std::string_view name, TypeId type) {
  throw SqlError(SqlState::kFeatureNotSupported, UnitMessage(name, "supported", type));
}

}  // namespace freshet
