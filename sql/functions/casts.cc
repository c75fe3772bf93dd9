#include "sql/functions/casts.h"

#include <fmt/core.h>

#include <cmath>
#include <concepts>
#include <limits>
#include <string>
#include <utility>

#include "sql/functions/catalog_casts.h"
#include "sql/functions/errors.h"
#include "sql/functions/json_path_syntax.h"
#include "sql/functions/kernel.h"
#include "sql/functions/nested_casts.h"
#include "sql/types/jsonb.h"
#include "sql/types/nested.h"
#include "sql/types/session_zone.h"
#include "sql/types/text_format.h"
#include "sql/types/time_of_day.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

bool IsString(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kChar ||
         id == TypeId::kName || id == TypeId::kUnknown;
}

// Numbers form one ladder and points in time another. A cast up a ladder is implicit, and one down
// it needs an assignment. Other types are on rung 0.
int NumberRung(TypeId id) {
  switch (id) {
    case TypeId::kInt16:
      return 1;
    case TypeId::kInt32:
      return 2;
    case TypeId::kInt64:
      return 3;
    case TypeId::kNumeric:
      return 4;
    case TypeId::kFloat32:
      return 5;
    case TypeId::kFloat64:
      return 6;
    default:
      return 0;
  }
}

int TimeRung(TypeId id) {
  if (id == TypeId::kDate) return 1;
  if (id == TypeId::kTimestamp) return 2;
  return id == TypeId::kTimestampTz ? 3 : 0;
}

std::optional<CastContext> AlongLadder(int from, int to) {
  if (from == 0 || to == 0) return std::nullopt;
  return from < to ? CastContext::kImplicit : CastContext::kAssignment;
}

template <typename T>
concept Number = std::is_arithmetic_v<T> || std::same_as<T, Numeric>;

template <std::integral To, typename From>
To ToInteger(const From& value) {
  if constexpr (std::same_as<From, Numeric>) {
    const std::optional<int64_t> whole = NumericToInt64(value, kIntegerName<To>);
    if (whole) return ToInteger<To>(*whole);
  } else if constexpr (std::floating_point<From>) {
    constexpr auto kLeast = static_cast<From>(std::numeric_limits<To>::min());
    const From whole = std::nearbyint(value);
    if (whole >= kLeast && whole < -kLeast) return static_cast<To>(whole);
  } else {
    if (std::in_range<To>(value)) return static_cast<To>(value);
  }
  ThrowIntegerOutOfRange(kIntegerName<To>);
}

template <std::floating_point To, typename From>
To ToFloat(const From& value) {
  if constexpr (std::same_as<From, Numeric> && std::same_as<To, float>) {
    return NumericToFloat(value);
  } else if constexpr (std::same_as<From, Numeric>) {
    return NumericToDouble(value);
  } else {
    const auto result = static_cast<To>(value);
    if constexpr (std::floating_point<From> && sizeof(From) > sizeof(To)) {
      if (std::isinf(result) && !std::isinf(value)) ThrowFloatOverflow();
      if (result == 0 && value != 0) ThrowFloatUnderflow();
    }
    return result;
  }
}

template <typename From>
Numeric ToNumeric(const From& value, Arena& arena) noexcept {
  if constexpr (std::integral<From>) {
    return Numeric::FromInt64(value);
  } else if constexpr (std::same_as<From, float>) {
    return NumericFromFloat(value, arena);
  } else {
    return NumericFromDouble(value, arena);
  }
}

// Between two different types of number.
template <typename From, typename To>
Kernel NumberKernel() {
  if constexpr (!Number<From> || !Number<To> || std::same_as<From, To> ||
                std::same_as<From, bool> || std::same_as<To, bool>) {
    return nullptr;
  } else if constexpr (std::integral<To>) {
    return kKernelOf<ToInteger<To, From>>;
  } else if constexpr (std::floating_point<To>) {
    return kKernelOf<ToFloat<To, From>>;
  } else {
    return kKernelOf<ToNumeric<From>>;
  }
}

int32_t BoolToInteger(bool value) noexcept { return value ? 1 : 0; }
bool IntegerToBool(int32_t value) noexcept { return value != 0; }
std::string_view BoolToText(bool value) noexcept { return value ? "true" : "false"; }

std::string_view CharToText(Char value) noexcept { return value.trimmed(); }
Interval TimeToInterval(Time time) noexcept { return {.micros = time.micros}; }
Time IntervalToTime(const Interval& interval) noexcept { return Add(Time{0}, interval); }

std::optional<Time> TimestampToTime(Timestamp timestamp) noexcept {
  if (!IsFinite(timestamp)) return std::nullopt;
  return Time{MicrosOfDay(timestamp)};
}

std::optional<Time> MomentToTime(TimestampTz time) noexcept {
  return TimestampToTime(ToSessionTime(time));
}
Date MomentToDate(TimestampTz time) noexcept { return TimestampToDate(ToSessionTime(time)); }
TimestampTz DateToMoment(Date date) { return FromSessionTime(DateToTimestamp(date)); }
Timestamp MomentToTimestamp(TimestampTz time) { return SessionZone()->ToLocal(time); }

void ExpectKind(Jsonb value, JsonKind kind, Type result) {
  if (value.kind() == kind) return;
  const bool is_number = value.kind() == JsonKind::kNumber;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("cannot cast jsonb {} to type {}",
                             is_number ? "numeric" : JsonKindName(value.kind()), TypeName(result)));
}

template <typename To>
To FromJsonb(Jsonb value, const KernelCall& call) {
  ExpectKind(value, std::same_as<To, bool> ? JsonKind::kBool : JsonKind::kNumber, call.result);
  if constexpr (std::same_as<To, bool>) {
    return value.boolean();
  } else if constexpr (std::integral<To>) {
    return ToInteger<To>(value.number());
  } else if constexpr (std::floating_point<To>) {
    return ToFloat<To>(value.number());
  } else {
    return value.number();
  }
}

// A jsonb is narrower than a numeric, so the result's column does not keep the argument alive.
Numeric JsonbToNumeric(Jsonb value, const KernelCall& call, Arena& arena) {
  return FromJsonb<Numeric>(value, call).CopyTo(arena);
}

// The grammar of paths is with the functions, where ParseText cannot reach it.
JsonPath TextToJsonPath(std::string_view text) {
  const ParsedJsonPath checked(text);
  return {text};
}

// Calls add(row, out) for each row that is not NULL.
template <typename AddRow>
Column ConvertRows(const KernelCall& call, AddRow add) {
  ColumnBuilder out(call.result, call.rows);
  for (uint32_t row = 0; row < call.rows; ++row) {
    if (call.args[0].IsNull(row)) {
      out.AppendNull();
      continue;
    }
    try {
      add(row, out);
    } catch (const SqlError& error) {
      if (call.errors == nullptr) throw;
      call.errors->push_back({row, error});
      out.AppendNull();
    }
  }
  return out.Finish();
}

Column PrintColumn(const KernelCall& call) {
  std::string text;
  return ConvertRows(call, [&](uint32_t row, ColumnBuilder& out) {
    text.clear();
    AppendText(call.args[0].column, row, text);
    out.Append(out.arena().Copy(text));
  });
}

Column ParseColumn(const KernelCall& call) {
  const std::span<const std::string_view> texts = call.args[0].column.values<std::string_view>();
  return ConvertRows(call, [&](uint32_t row, ColumnBuilder& out) { ParseText(texts[row], out); });
}

// The casts that are on no ladder and do not go through a string.
struct ListedCast {
  TypeId from;
  TypeId to;
  CastContext context;
  bool can_fail;
  Kernel kernel;
};

const ListedCast* FindListed(TypeId from, TypeId to) {
  using enum TypeId;
  using enum CastContext;
  static constexpr ListedCast kCasts[] = {
      {kBool, kInt32, kExplicit, false, kKernelOf<BoolToInteger>},
      {kInt32, kBool, kExplicit, false, kKernelOf<IntegerToBool>},
      {kTime, kInterval, kImplicit, false, kKernelOf<TimeToInterval>},
      {kInterval, kTime, kAssignment, false, kKernelOf<IntervalToTime>},
      {kTimestamp, kTime, kAssignment, false, kKernelOf<TimestampToTime>},
      {kTimestampTz, kTime, kAssignment, false, kKernelOf<MomentToTime>},
      {kJson, kJsonb, kAssignment, true, ParseColumn},
      {kJsonb, kJson, kAssignment, false, PrintColumn},
      {kJsonb, kBool, kExplicit, true, kKernelOf<FromJsonb<bool>>},
      {kJsonb, kInt16, kExplicit, true, kKernelOf<FromJsonb<int16_t>>},
      {kJsonb, kInt32, kExplicit, true, kKernelOf<FromJsonb<int32_t>>},
      {kJsonb, kInt64, kExplicit, true, kKernelOf<FromJsonb<int64_t>>},
      {kJsonb, kFloat32, kExplicit, true, kKernelOf<FromJsonb<float>>},
      {kJsonb, kFloat64, kExplicit, true, kKernelOf<FromJsonb<double>>},
      {kJsonb, kNumeric, kExplicit, true, kKernelOf<JsonbToNumeric>},
  };
  for (const ListedCast& cast : kCasts) {
    if (cast.from == from && cast.to == to) return &cast;
  }
  return nullptr;
}

// Between a timestamptz and a date or timestamp, outside UTC.
Kernel ZoneKernel(TypeId from, TypeId to) {
  if (from == TypeId::kDate) return kKernelOf<DateToMoment>;
  if (from == TypeId::kTimestamp) return kKernelOf<FromSessionTime>;
  return to == TypeId::kDate ? kKernelOf<MomentToDate> : kKernelOf<MomentToTimestamp>;
}

// Null where the values stay as they are.
Kernel ConversionKernel(TypeId from, TypeId to) {
  if (from == to) return nullptr;
  if (const std::optional<CatalogCast> cast = FindCatalogCast(from, to)) return cast->kernel;
  if (from == TypeId::kChar && IsString(to)) return kKernelOf<CharToText>;
  if (to == TypeId::kJsonPath) return kKernelOf<TextToJsonPath>;
  if (IsString(from)) return IsString(to) ? nullptr : ParseColumn;
  if (IsString(to)) return from == TypeId::kBool ? kKernelOf<BoolToText> : PrintColumn;
  if (const ListedCast* listed = FindListed(from, to)) return listed->kernel;
  if (SessionZone() != nullptr && (from == TypeId::kTimestampTz || to == TypeId::kTimestampTz))
    return ZoneKernel(from, to);
  if (from == TypeId::kDate) return kKernelOf<DateToTimestamp>;
  if (to == TypeId::kDate) return kKernelOf<TimestampToDate>;
  if (TimeRung(from) != 0) return nullptr;
  return VisitPhysical(from, [to]<typename From>(std::type_identity<From>) {
    return VisitPhysical(
        to, []<typename To>(std::type_identity<To>) { return NumberKernel<From, To>(); });
  });
}

Numeric FitNumeric(const Numeric& value, const KernelCall& call, Arena& arena) {
  return FitToModifier(value, call.result.modifier, arena);
}

template <typename T>
T FitTime(const T& value, const KernelCall& call) {
  return FitToModifier(value, call.result.modifier);
}

std::string_view FitString(std::string_view text, const KernelCall& call) {
  return FitVarchar(text, call.result.modifier);
}

std::string_view CutString(std::string_view text, const KernelCall& call) {
  return TruncateVarchar(text, call.result.modifier);
}

template <bool kIsExplicit>
Char PadString(std::string_view text, const KernelCall& call, Arena& arena) {
  return FitChar(text, call.result.modifier, kIsExplicit, arena);
}

// Null where every value already fits.
Kernel ModifierKernel(Type from, Type to, bool is_explicit) {
  if (to.id == TypeId::kName && !IsString(from.id)) return kKernelOf<FitName>;
  if (to.modifier < 0 || from == to) return nullptr;
  switch (to.id) {
    case TypeId::kNumeric:
      return kKernelOf<FitNumeric>;
    case TypeId::kVarchar:
      return is_explicit ? kKernelOf<CutString> : kKernelOf<FitString>;
    case TypeId::kChar:
      return is_explicit ? kKernelOf<PadString<true>> : kKernelOf<PadString<false>>;
    case TypeId::kTime:
      return kKernelOf<FitTime<Time>>;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return kKernelOf<FitTime<Timestamp>>;
    case TypeId::kInterval:
      return kKernelOf<FitTime<Interval>>;
    default:
      return nullptr;
  }
}

Column Apply(Kernel kernel, const Column& input, Type result, RowErrors* errors) {
  if (kernel == nullptr) return input.As(result);
  const Operand arg{input};
  return kernel({.args = {&arg, 1}, .rows = input.size(), .result = result, .errors = errors});
}

// Where a type bounds its values' digits before and after the point.
struct Digits {
  int32_t whole;
  int32_t fraction;
};

std::optional<Digits> DigitsOf(Type type) {
  if (type.id == TypeId::kInt16) return Digits{5, 0};
  if (type.id == TypeId::kInt32) return Digits{10, 0};
  if (type.id == TypeId::kInt64) return Digits{19, 0};
  if (type.id != TypeId::kNumeric || type.modifier < 0) return std::nullopt;
  const int32_t scale = NumericScale(type.modifier);
  return Digits{NumericPrecision(type.modifier) - scale, scale};
}

bool ConversionCanFail(Type from, TypeId to) {
  if (from.id == to) return false;
  if (const std::optional<CatalogCast> cast = FindCatalogCast(from.id, to)) return cast->can_fail;
  if (IsString(to)) return IsNested(from.id);  // Its text may be too large.
  if (const ListedCast* listed = FindListed(from.id, to)) return listed->can_fail;
  if (IsString(from.id) || from.id == TypeId::kDate) return true;
  if (NumberRung(from.id) == 0 || NumberRung(to) == 0 || to == TypeId::kNumeric) return false;
  if (NumberRung(to) < NumberRung(from.id)) return true;
  if (from.id != TypeId::kNumeric) return false;
  constexpr int32_t kFloatRange = std::numeric_limits<float>::max_exponent10;
  const std::optional<Digits> digits = DigitsOf(from);
  return !digits || digits->whole > kFloatRange || digits->fraction > kFloatRange;
}

bool ModifierCanFail(Type from, Type to, bool is_explicit) {
  if (to.modifier < 0 || from == to) return false;
  if (IsString(to.id)) {
    const bool widens = from.id == to.id && from.modifier >= 0 && from.modifier <= to.modifier;
    return !is_explicit && !widens;
  }
  const std::optional<Digits> given = DigitsOf(from);
  const std::optional<Digits> room = DigitsOf(to);
  if (!given || !room) return true;
  const bool may_round_up = given->fraction > room->fraction;
  return given->whole + int32_t{may_round_up} > room->whole;
}

}  // namespace

std::optional<CastContext> FindCast(Type from, Type to) {
  if (WithoutModifier(from) == WithoutModifier(to) || from.id == TypeId::kUnknown)
    return CastContext::kImplicit;
  if (to.id == TypeId::kUnknown) return std::nullopt;
  if (const std::optional<CatalogCast> cast = FindCatalogCast(from.id, to.id)) return cast->context;
  if (IsString(to.id)) return IsString(from.id) ? CastContext::kImplicit : CastContext::kAssignment;
  if (IsString(from.id)) return CastContext::kExplicit;
  if (IsNested(from.id)) return FindNestedCast(from, to);
  if (const ListedCast* listed = FindListed(from.id, to.id)) return listed->context;
  if (NumberRung(from.id) != 0) return AlongLadder(NumberRung(from.id), NumberRung(to.id));
  return AlongLadder(TimeRung(from.id), TimeRung(to.id));
}

bool CastCanFail(Type from, Type to, bool is_explicit) {
  if (IsNested(from.id) && from.id == to.id) return NestedCastCanFail(from, to, is_explicit);
  return ConversionCanFail(from, to.id) || ModifierCanFail(from, to, is_explicit);
}

Column CastColumn(const Column& input, Type to, bool is_explicit, RowErrors* errors) {
  const Type from = input.type();
  // An interval's modifier decides how a literal is read: '4' may be four days.
  if (from.id == TypeId::kUnknown && to.id == TypeId::kInterval)
    return Apply(ParseColumn, input, to, errors);
  const Column converted = from.id == to.id ? input
                                            : Apply(ConversionKernel(from.id, to.id), input,
                                                    WithoutModifier(to), errors);
  if (IsNested(to.id)) return CastNested(converted, to, is_explicit, errors);
  return Apply(ModifierKernel(from, to, is_explicit), converted, to, errors);
}

}  // namespace freshet
