// Flink's CAST and TRY_CAST: flink_cast(value, zone) and flink_try_cast(value, zone) convert to the
// type of the call. sql/flink/casts.cc says which casts exist.

#include <fmt/core.h>

#include <utility>

#include "sql/functions/casts.h"
#include "sql/functions/compiled.h"
#include "sql/functions/families.h"
#include "sql/functions/flink_decimal.h"
#include "sql/functions/flink_text.h"
#include "sql/functions/java_narrowing.h"
#include "sql/functions/kernel.h"
#include "sql/functions/nested_casts.h"
#include "sql/functions/string_result.h"
#include "sql/types/nested.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

using enum TypeId;
using Text = std::string_view;

int16_t WrapToShort(int64_t value, const KernelCall& call) noexcept {
  if (call.result == TinyIntType()) return static_cast<int8_t>(value);
  return static_cast<int16_t>(value);
}

float NarrowDouble(double value) noexcept { return static_cast<float>(value); }
bool IsNotZero(double value) noexcept { return value != 0; }

std::optional<Numeric> Refit(const Numeric& value, Arena& arena, const KernelCall& call) {
  return FitDecimal(value, call.result, arena);
}

std::optional<int64_t> ReadInteger(Text text, const KernelCall& call) {
  const std::optional<int64_t> value = ReadFlinkInteger(text);
  // The call's modifier is the number of bits that the value must fit.
  const int64_t high_bits = value.value_or(0) >> (call.result.modifier - 1);
  return high_bits == 0 || high_bits == -1 ? value : std::nullopt;
}

Text Spell(AnyValue value, Text zone, Arena& arena, Scratch<std::string>& cell) {
  std::string& text = ResultBuffer();
  AppendFlinkText(value.type(), CellAt(*value.column, value.row, cell), Compiled<FlinkZone>(zone),
                  text);
  return KeepResult(text, arena);
}

Timestamp ToLocal(TimestampTz time, Text zone) { return Compiled<FlinkZone>(zone).ToLocal(time); }

TimestampTz ToInstant(Timestamp local, Text zone) {
  return Compiled<FlinkZone>(zone).EarlierInstant(local);
}

Timestamp OnEpochDay(Time time) noexcept { return {kUnixEpochMicros + time.micros}; }

// Of a time of day too.
Timestamp DropDecimals(Timestamp time, const KernelCall& call) noexcept {
  if (!IsFinite(time)) return time;
  const auto unit = static_cast<int64_t>(kPowersOfTen[kMaxTimePrecision - call.result.modifier]);
  return {time.micros - (time.micros % unit + unit) % unit};
}

class Caster {
 public:
  Caster(const Operand& zone, RowErrors* errors) : zone_(zone), errors_(errors) {}

  // If `is_try`, text that cannot be read is NULL without an error.
  Column Cast(const Column& input, Type to, bool is_try = false) const {
    const Type from = input.type();
    if (from == to) return input;
    if (IsCharacterString(to)) return ToString(input, to);
    if (IsForeignToFlink(from) || IsForeignToFlink(to)) return Native(input, to);
    if (to.id == kBytea) return input.As(to);
    if (IsCharacterString(from)) return FromString(input, to, is_try);
    if (IsNested(to.id)) return ToNested(input, to);
    if (IsPointInTime(to)) return ToTime(input, to);
    if (to.id == kInterval) return input.As(to);
    if (to.id == kBool) return Apply(kKernelOf<IsNotZero>, Native(input, kFloat64), to);
    return ToNumber(from.id == kBool ? Native(input, kInt32) : input, to);
  }

 private:
  Column Apply(Kernel kernel, const Column& input, Type result) const {
    const Operand args[] = {{input}, zone_};
    return kernel({.args = args, .rows = input.size(), .result = result, .errors = errors_});
  }

  Column Native(const Column& input, Type to) const {
    return CastColumn(input, to, /*is_explicit=*/true, errors_);
  }

  Column ToString(const Column& input, Type to) const {
    const bool is_string = IsCharacterString(input.type());
    return Native(is_string ? input.As(kText) : Apply(kKernelOf<Spell>, input, kText), to);
  }

  Column ToNested(const Column& input, Type to) const {
    const auto cast_parts = [this](const Column& parts, Type type, RowErrors* errors) {
      return Caster(zone_, errors).Cast(parts, type);
    };
    return CastNestedBy(cast_parts, input, to, errors_);
  }

  Column ToLong(const Column& input, Type target) const {
    if (input.type().id == kNumeric) return Apply(kKernelOf<WrapDecimal>, input, kInt64);
    if (!IsFloat(input.type())) return Native(input, kInt64);
    return Apply(target.id == kInt64 ? kKernelOf<Saturate<int64_t>> : kKernelOf<Saturate<int32_t>>,
                 Native(input, kFloat64), kInt64);
  }

  Column ToNumber(const Column& input, Type to) const {
    if (to.id == kInt64) return ToLong(input, to);
    if (to.id == kInt32) return Apply(kKernelOf<WrapToInt>, ToLong(input, to), to);
    if (to.id == kInt16) return Apply(kKernelOf<WrapToShort>, ToLong(input, to), to);
    if (to.id == kFloat32 && input.type().id == kFloat64)
      return Apply(kKernelOf<NarrowDouble>, input, to);
    if (IsFloat(to)) return Native(input, to);
    const Column exact = IsFloat(input.type())
                             ? Apply(kKernelOf<ShortestDecimal>, Native(input, kFloat64), kNumeric)
                             : Native(input, kNumeric);
    return Apply(kKernelOf<Refit>, exact, to);
  }

  Column ToLocalTime(const Column& input) const {
    if (input.type().id == kTimestampTz) return Apply(kKernelOf<ToLocal>, input, kTimestamp);
    if (input.type().id == kTime) return Apply(kKernelOf<OnEpochDay>, input, kTimestamp);
    return Native(input, kTimestamp);
  }

  Column ToTime(Column times, Type to) const {
    if (times.type().id != to.id) {
      times = to.id == kTimestampTz ? Apply(kKernelOf<ToInstant>, ToLocalTime(times), to.id)
                                    : Native(ToLocalTime(times), to.id);
    }
    return to.modifier < 0 ? times.As(to) : Apply(kKernelOf<DropDecimals>, times, to);
  }

  // NULL where the text cannot be read.
  Column Read(const Column& texts, Type to) const {
    if (const int bits = IntegerBits(to); bits != 0)
      return Apply(kKernelOf<ReadInteger>, texts, {kInt64, bits}).As(kInt64);
    switch (to.id) {
      case kBool:
        return Apply(kKernelOf<ReadFlinkBoolean>, texts, kBool);
      case kFloat32:
        return Apply(kKernelOf<ReadFlinkFloat>, texts, kFloat32);
      case kFloat64:
        return Apply(kKernelOf<ReadFlinkDouble>, texts, kFloat64);
      case kNumeric:
        return Apply(kKernelOf<ReadFlinkDecimal>, texts, kNumeric);
      case kDate:
        return Apply(kKernelOf<ReadFlinkDate>, texts, kDate);
      case kTime:
        return Apply(kKernelOf<ReadFlinkTime>, texts, kTime);
      default:
        return Apply(kKernelOf<ReadFlinkTimestamp>, texts, kTimestamp);
    }
  }

  Column FromString(const Column& texts, Type to, bool is_try) const {
    constexpr size_t kMaxShownBytes = 100;
    RowErrors ignored;  // Such a row is NULL, and is reported with the others.
    const Caster quiet(zone_, &ignored);
    Column read = quiet.Cast(quiet.Read(texts, to), to);
    for (uint32_t row = 0; !is_try && read.null_bits() != nullptr && row < read.size(); ++row) {
      if (!read.IsNull(row) || texts.IsNull(row)) continue;
      const Text shown = TruncateToBytes(texts.values<Text>()[row], kMaxShownBytes);
      SqlError error(SqlState::kInvalidTextRepresentation,
                     fmt::format("could not cast \"{}\" to {}", shown, FlinkTypeName(to)));
      if (errors_ == nullptr) throw SqlError(error);
      errors_->push_back({row, std::move(error)});
    }
    return read;
  }

  const Operand& zone_;
  RowErrors* errors_;
};

Column CastOrFail(const KernelCall& call) {
  return Caster(call.args[1], call.errors).Cast(call.args[0].column, call.result);
}

Column CastOrNull(const KernelCall& call) {
  RowErrors ignored;
  return Caster(call.args[1], &ignored).Cast(call.args[0].column, call.result, /*is_try=*/true);
}

}  // namespace

void RegisterFlinkCasts(FunctionRegistry& registry) {
  registry.AddKernel("flink_cast", {kAny, kText}, kAny, CastOrFail).Internal();
  registry.AddKernel("flink_try_cast", {kAny, kText}, kAny, CastOrNull).Internal().NeverFails();
}

}  // namespace freshet
