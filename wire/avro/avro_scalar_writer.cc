#include "wire/avro/avro_scalar_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sql/types/byte_strings.h"
#include "sql/types/cell.h"
#include "sql/types/datetime_text.h"
#include "sql/types/json.h"
#include "sql/types/output_style.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/avro/avro_meanings.h"
#include "wire/avro/avro_output.h"
#include "wire/formats/twos_complement.h"

namespace freshet {
namespace {

bool IsSqlInteger(TypeId type) { return type >= TypeId::kInt16 && type <= TypeId::kInt64; }
bool IsSqlTimestamp(TypeId type) {
  return type == TypeId::kTimestamp || type == TypeId::kTimestampTz;
}
bool IsSqlString(TypeId type) {
  return type == TypeId::kText || type == TypeId::kVarchar || type == TypeId::kChar;
}

AvroFit FitWhen(bool holds_all, bool holds_some = false) {
  if (holds_all) return AvroFit::kAll;
  return holds_some ? AvroFit::kSome : AvroFit::kNone;
}

AvroFit PlainFit(TypeId type, AvroKind kind) {
  switch (kind) {
    case AvroKind::kBoolean:
      return FitWhen(type == TypeId::kBool);
    case AvroKind::kInt:
      return FitWhen(type == TypeId::kInt16 || type == TypeId::kInt32, type == TypeId::kInt64);
    case AvroKind::kLong:
      return FitWhen(IsSqlInteger(type));
    case AvroKind::kFloat:
      return FitWhen(type == TypeId::kFloat32, type == TypeId::kFloat64 || IsSqlInteger(type));
    case AvroKind::kDouble:
      return FitWhen(type == TypeId::kFloat32 || type == TypeId::kFloat64, IsSqlInteger(type));
    case AvroKind::kBytes:
      return FitWhen(type == TypeId::kBytea, IsSqlString(type));
    case AvroKind::kFixed:
      return FitWhen(false, type == TypeId::kBytea || type == TypeId::kUuid);
    case AvroKind::kEnum:
      return FitWhen(type == TypeId::kEnum, IsSqlString(type));
    case AvroKind::kString:
      return IsSqlString(type) ? AvroFit::kAll : AvroFit::kAsText;
    default:
      return AvroFit::kNone;
  }
}

int64_t IntegerOfCell(TypeId type, std::string_view cell) {
  if (type == TypeId::kInt16) return FromCell<int16_t>(cell);
  return type == TypeId::kInt32 ? FromCell<int32_t>(cell) : FromCell<int64_t>(cell);
}

void AppendCount(Int128 count, const AvroNode& node, std::string& out) {
  Int128 most = node.kind == AvroKind::kInt ? INT32_MAX : INT64_MAX;
  if (node.meaning == AvroMeaning::kInt16) most = INT16_MAX;
  if (count > most || count < -most - 1) ThrowAvroCannotHold("it is out of range");
  AppendAvroLong(static_cast<int64_t>(count), out);
}

// A schema in milliseconds has asked for no more, so the rest is dropped.
void AppendTicks(Int128 micros, const AvroNode& node, std::string& out) {
  if (node.tick_nanos == kAvroMicroTick) return AppendCount(micros, node, out);
  const Int128 nanos = micros * kAvroMicroTick;
  AppendCount(nanos / node.tick_nanos - int{nanos % node.tick_nanos < 0}, node, out);
}

template <typename Float>
void AppendAsFloat(TypeId type, std::string_view cell, std::string& out) {
  Float value = 0;
  bool is_exact = true;
  if (IsSqlInteger(type)) {
    const int64_t whole = IntegerOfCell(type, cell);
    value = static_cast<Float>(whole);
    is_exact = static_cast<Int128>(value) == whole;
  } else {
    const double wide = type == TypeId::kFloat32 ? FromCell<float>(cell) : FromCell<double>(cell);
    value = static_cast<Float>(wide);
    is_exact = value == wide || std::isnan(wide);
  }
  if (!is_exact) ThrowAvroCannotHold("it would lose digits");
  AppendAvroLittleEndian(value, out);
}

void AppendDuration(const Interval& interval, std::string& out) {
  const int64_t millis = interval.micros / 1000;
  if (interval.months < 0 || interval.days < 0 || interval.micros < 0)
    ThrowAvroCannotHold("a duration cannot be negative");
  if (!std::in_range<uint32_t>(millis)) ThrowAvroCannotHold("it is out of range");
  AppendAvroLittleEndian(interval.months, out);
  AppendAvroLittleEndian(interval.days, out);
  AppendAvroLittleEndian(static_cast<uint32_t>(millis), out);
}

void AppendTemporal(std::string_view cell, const AvroNode& node, std::string& out) {
  if (node.meaning == AvroMeaning::kDate) {
    const auto date = FromCell<Date>(cell);
    if (!IsFinite(date)) ThrowAvroCannotHold("Avro has no infinite date");
    AppendCount(date.days - kAvroEpochDays, node, out);
  } else if (IsAvroTimestamp(node.meaning)) {
    const auto timestamp = FromCell<Timestamp>(cell);
    if (!IsFinite(timestamp)) ThrowAvroCannotHold("Avro has no infinite timestamp");
    AppendTicks(Int128{timestamp.micros} - kUnixEpochMicros, node, out);
  } else if (node.meaning == AvroMeaning::kTime) {
    const auto time = FromCell<Time>(cell);
    if (time.micros == kMicrosPerDay) ThrowAvroCannotHold("Avro's day ends before 24:00");
    AppendTicks(time.micros, node, out);
  } else if (const auto interval = FromCell<Interval>(cell); node.kind == AvroKind::kFixed) {
    AppendDuration(interval, out);
  } else {
    if (interval.months != 0) ThrowAvroCannotHold("a month has no fixed length");
    AppendTicks(IntervalSpan(interval), node, out);
  }
}

}  // namespace

AvroFit AvroScalarFit(Type type, const AvroNode& node) {
  const TypeId id = type.id;
  switch (node.meaning) {
    case AvroMeaning::kNone:
      return PlainFit(id, node.kind);
    case AvroMeaning::kInt16:
      return FitWhen(id == TypeId::kInt16, IsSqlInteger(id));
    case AvroMeaning::kDecimal:
    case AvroMeaning::kBigDecimal:
    case AvroMeaning::kVariableDecimal:
      return FitWhen(id == TypeId::kNumeric, IsSqlInteger(id));
    case AvroMeaning::kUuid:
      return FitWhen(id == TypeId::kUuid);
    case AvroMeaning::kJson:
      return FitWhen(id == TypeId::kJson || id == TypeId::kJsonb);
    case AvroMeaning::kDate:
      return FitWhen(id == TypeId::kDate);
    case AvroMeaning::kTime:
      return FitWhen(id == TypeId::kTime);
    case AvroMeaning::kInstant:
    case AvroMeaning::kInstantText:
      return FitWhen(id == TypeId::kTimestampTz, IsSqlTimestamp(id));
    case AvroMeaning::kLocalTimestamp:
      return FitWhen(id == TypeId::kTimestamp, IsSqlTimestamp(id));
    case AvroMeaning::kElapsed:
    case AvroMeaning::kDuration:
    case AvroMeaning::kIntervalText:
      return FitWhen(id == TypeId::kInterval);
  }
  return AvroFit::kNone;
}

void ThrowAvroCannotHold(std::string cause) {
  throw SqlError(SqlState::kDataException, std::move(cause));
}

void AvroScalarWriter::Append(Type type, std::string_view cell, const AvroNode& node,
                              std::string& out) {
  if (node.kind == AvroKind::kString) return AppendString(type, cell, node, out);
  if (IsAvroDecimal(node.meaning)) {
    const bool is_integer = IsSqlInteger(type.id);
    return AppendDecimal(
        is_integer ? Numeric::FromInt64(IntegerOfCell(type.id, cell)) : NumericFromCell(cell), node,
        out);
  }
  if (node.meaning >= AvroMeaning::kDate) return AppendTemporal(cell, node, out);
  switch (node.kind) {
    case AvroKind::kInt:
    case AvroKind::kLong:
      return AppendCount(IntegerOfCell(type.id, cell), node, out);
    case AvroKind::kFloat:
      return AppendAsFloat<float>(type.id, cell, out);
    case AvroKind::kDouble:
      return AppendAsFloat<double>(type.id, cell, out);
    case AvroKind::kBytes:
      return AppendAvroBytes(cell, out);
    case AvroKind::kEnum: {
      const auto symbol = std::ranges::find(node.symbols, TextOf(type, cell));
      if (symbol == node.symbols.end()) ThrowAvroCannotHold("the enum has no such symbol");
      return AppendAvroLong(symbol - node.symbols.begin(), out);
    }
    default:
      if (node.kind == AvroKind::kFixed && cell.size() != node.size)
        ThrowAvroCannotHold(fmt::format("it does not have {} bytes", node.size));
      out += cell;
  }
}

std::string_view AvroScalarWriter::TextOf(Type type, std::string_view cell) {
  if (IsSqlString(type.id)) return cell;
  if (type.id == TypeId::kBool) return FromCell<bool>(cell) ? "true" : "false";
  scratch_.clear();
  AppendCellText(type, cell, scratch_);
  return scratch_;
}

void AvroScalarWriter::AppendString(Type type, std::string_view cell, const AvroNode& node,
                                    std::string& out) {
  if (node.meaning == AvroMeaning::kIntervalText) {
    const OutputStyle iso = {.iso_intervals = true};
    const StyleScope scope(iso);
    return AppendAvroBytes(TextOf(type, cell), out);
  }
  if (node.meaning != AvroMeaning::kInstantText) return AppendAvroBytes(TextOf(type, cell), out);

  const auto timestamp = FromCell<Timestamp>(cell);
  scratch_.clear();
  AppendTimestamp(timestamp, scratch_);
  if (scratch_.ends_with(" BC")) ThrowAvroCannotHold("it is before the year 1");
  if (IsFinite(timestamp)) {
    scratch_[scratch_.find(' ')] = 'T';
    scratch_ += 'Z';
  }
  AppendAvroBytes(scratch_, out);
}

void AvroScalarWriter::AppendDecimal(Numeric value, const AvroNode& node, std::string& out) {
  if (!value.is_finite()) ThrowAvroCannotHold("a decimal must be finite");
  Arena arena;
  if (node.meaning == AvroMeaning::kDecimal) {
    if (node.scale < 0) ThrowAvroCannotHold("the schema's scale is negative");
    const Numeric scaled = Round(value, node.scale, arena);
    if (Compare(scaled, value) != 0)
      ThrowAvroCannotHold(fmt::format("it has more than {} decimals", node.scale));
    if (node.precision > 0 && std::ssize(CoefficientDigits(scaled).view()) > node.precision)
      ThrowAvroCannotHold(fmt::format("it has more than {} digits", node.precision));
    value = scaled;
  }
  scratch_.clear();
  AppendTwosComplement(value, scratch_);

  if (node.kind == AvroKind::kFixed) {
    if (scratch_.size() > node.size) ThrowAvroCannotHold("it is out of range");
    out.append(node.size - scratch_.size(), value.sign() < 0 ? '\xff' : '\0');
    out += scratch_;
    return;
  }
  const bool is_wrapped = node.meaning == AvroMeaning::kBigDecimal;
  if (is_wrapped) {
    const size_t counts =
        VarintSize(ZigZag(std::ssize(scratch_))) + VarintSize(ZigZag(value.scale));
    AppendAvroLong(static_cast<int64_t>(counts + scratch_.size()), out);
  }
  if (node.meaning == AvroMeaning::kVariableDecimal) AppendAvroLong(value.scale, out);
  AppendAvroBytes(scratch_, out);
  if (is_wrapped) AppendAvroLong(value.scale, out);
}

}  // namespace freshet
