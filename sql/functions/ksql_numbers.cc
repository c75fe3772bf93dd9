// ksqlDB's functions of numbers, where they differ from Flink's.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/java_narrowing.h"
#include "sql/functions/ksql_kernel.h"
#include "sql/functions/ksql_text.h"
#include "sql/types/text_scanner.h"

namespace freshet {
namespace {

using Text = std::string_view;

template <typename T>
T Same(T value) noexcept {
  return value;
}

template <typename T>
T AbsOfInteger(T value) noexcept {
  return value == std::numeric_limits<T>::min() ? value : std::abs(value);
}

double AbsOfDouble(double value) noexcept { return std::fabs(value); }
double CeilOfDouble(double value) noexcept { return std::ceil(value); }
double FloorOfDouble(double value) noexcept { return std::floor(value); }
int32_t Sign(double value) noexcept { return int{value > 0} - int{value < 0}; }
double Ln(double value) noexcept { return std::log(value); }

double Log(double base, double value) noexcept {
  if (base <= 0 || base == 1) return std::numeric_limits<double>::quiet_NaN();
  return std::log(value) / std::log(base);
}

Numeric CeilOfDecimal(const Numeric& value, Arena& arena) {
  return Round(Ceil(value, arena), value.scale, arena);
}

Numeric FloorOfDecimal(const Numeric& value, Arena& arena) {
  return Round(Floor(value, arena), value.scale, arena);
}

// Halves go toward +∞.
Numeric RoundHalfUp(const Numeric& value, int32_t decimals, Arena& arena) {
  if (value.sign() >= 0) return Round(value, decimals, arena);
  const Numeric nearer_zero = Truncate(value, decimals, arena);
  const Numeric rounded = Round(value, decimals, arena);
  const bool is_half = Compare(Add(nearer_zero, rounded, arena), Add(value, value, arena)) == 0;
  return is_half ? nearer_zero : rounded;
}

// ROUND or TRUNC, by the way in which `kCut` drops a decimal's digits.
template <Numeric (*kCut)(const Numeric&, int32_t, Arena&)>
struct Cutting {
  static Numeric Whole(const Numeric& value, Arena& arena) { return kCut(value, 0, arena); }

  // The scale stays.
  static Numeric OfDecimal(const Numeric& value, int32_t decimals, Arena& arena) {
    if (decimals >= value.scale) return value;
    return Round(kCut(value, std::max(decimals, -kMaxNumericScale), arena), value.scale, arena);
  }

  static double OfDouble(double value, int32_t decimals, Arena& arena) {
    const std::optional<Numeric> digits = ShortestDecimal(value, arena);
    if (!digits) throw SqlError(SqlState::kNumericValueOutOfRange, "cannot round NaN or infinity");
    return NumericToDouble(OfDecimal(*digits, decimals, arena));
  }

  template <typename T>
  static T OfInteger(T value, int32_t decimals, Arena& arena) {
    return static_cast<T>(
        WrapDecimal(OfDecimal(Numeric::FromInt64(value), decimals, arena), arena));
  }
};

int64_t RoundDouble(double value) noexcept {
  const double below = std::floor(value);
  return Saturate<int64_t>(value - below >= 0.5 ? below + 1 : below);
}

Type TypeOfFirst(std::span<const Type> args) { return args[0]; }

Type WholePartOfFirst(std::span<const Type> args) {
  const int32_t modifier = args[0].modifier;
  if (modifier < 0) return args[0];
  return NumericType(std::max(NumericPrecision(modifier) - NumericScale(modifier), 1), 0);
}

double EarthRadiusIn(Text unit) {
  for (const Text name : {"", "km", "kilometer", "kilometers", "kilometre", "kilometres"}) {
    if (EqualsIgnoringCase(TrimSpaces(unit), name)) return 6371;
  }
  for (const Text name : {"mi", "mile", "miles"}) {
    if (EqualsIgnoringCase(unit, name)) return 3959;
  }
  throw UnknownChoice("unit", unit, "The units are KM and MILES.");
}

// By the haversine formula.
double GeoDistance(double from_latitude, double from_longitude, double to_latitude,
                   double to_longitude, std::optional<Text> unit) {
  if (std::max(std::fabs(from_latitude), std::fabs(to_latitude)) > 90 ||
      std::max(std::fabs(from_longitude), std::fabs(to_longitude)) > 180)
    throw SqlError(SqlState::kNumericValueOutOfRange, "latitude or longitude is out of range");
  const auto radians = [](double degrees) { return degrees * (std::numbers::pi / 180); };
  const auto haversine = [&](double degrees) {
    return std::pow(std::sin(radians(degrees) / 2), 2);
  };
  const double share = haversine(to_latitude - from_latitude) +
                       haversine(to_longitude - from_longitude) * std::cos(radians(from_latitude)) *
                           std::cos(radians(to_latitude));
  return 2 * std::asin(std::sqrt(share)) * EarthRadiusIn(unit.value_or(""));
}

template <typename Cut, auto kWholeOfDouble>
void RegisterCutting(FunctionRegistry& registry, Text name) {
  AddKsql<Same<int64_t>>(registry, name);
  AddKsql<kWholeOfDouble>(registry, name);
  AddKsql<Cut::Whole>(registry, name).ResultOf(WholePartOfFirst);
  AddKsql<Cut::template OfInteger<int32_t>>(registry, name);
  AddKsql<Cut::template OfInteger<int64_t>>(registry, name);
  AddKsql<Cut::OfDouble>(registry, name);
  AddKsql<Cut::OfDecimal>(registry, name).ResultOf(TypeOfFirst);
}

template <auto kOfInteger, auto kOfBigint, auto kOfDouble, auto kOfDecimal>
void RegisterForEachNumber(FunctionRegistry& registry, Text name) {
  AddKsql<kOfInteger>(registry, name);
  AddKsql<kOfBigint>(registry, name);
  AddKsql<kOfDouble>(registry, name);
  AddKsql<kOfDecimal>(registry, name).ResultOf(TypeOfFirst);
}

Numeric AbsOfDecimal(const Numeric& value, Arena& arena) noexcept { return Abs(value, arena); }

}  // namespace

void RegisterKsqlNumbers(FunctionRegistry& registry) {
  RegisterForEachNumber<AbsOfInteger<int32_t>, AbsOfInteger<int64_t>, AbsOfDouble, AbsOfDecimal>(
      registry, "abs");
  RegisterForEachNumber<Same<int32_t>, Same<int64_t>, CeilOfDouble, CeilOfDecimal>(registry,
                                                                                   "ceil");
  RegisterForEachNumber<Same<int32_t>, Same<int64_t>, FloorOfDouble, FloorOfDecimal>(registry,
                                                                                     "floor");
  RegisterCutting<Cutting<RoundHalfUp>, RoundDouble>(registry, "round");
  RegisterCutting<Cutting<Truncate>, Saturate<int64_t>>(registry, "trunc");
  AddKsql<Sign>(registry, "sign");
  AddKsql<Ln>(registry, "log");
  AddKsql<Log>(registry, "log");
  AddKsql<GeoDistance>(registry, "geo_distance").Defaults({"KM"});
}

}  // namespace freshet
