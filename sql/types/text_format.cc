#include "sql/types/text_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/byte_strings.h"
#include "sql/types/catalog_text.h"
#include "sql/types/datetime_text.h"
#include "sql/types/inet.h"
#include "sql/types/jsonb.h"
#include "sql/types/nested_text.h"
#include "sql/types/scalar_text.h"
#include "sql/types/sql_error.h"
#include "sql/types/time_of_day.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

// PostgreSQL cuts each value of a failing row at the same length.
constexpr size_t kMaxDescribedBytes = 64;

// Where a value comes from. Get gives it as the C++ type of its SQL type.
struct RowSource {
  template <typename T>
  T Get() const {
    return column.values<T>()[row];
  }

  const Column& column;
  size_t row;
};

struct CellSource {
  template <typename T>
  T Get() const {
    return FromCell<T>(cell);
  }

  std::string_view cell;
};

void AppendBytesText(Type type, std::string_view bytes, std::string& out) {
  if (IsRegType(type.id)) return AppendReg(bytes, out);
  switch (type.id) {
    case TypeId::kByteChar:
      return AppendByteChar({bytes}, out);
    case TypeId::kInet:
      return AppendInet({bytes}, out);
    case TypeId::kBytea:
      return AppendBytea({bytes}, out);
    case TypeId::kUuid:
      return AppendUuid({bytes}, out);
    case TypeId::kJsonb:
      return AppendJsonb({bytes}, out);
    case TypeId::kArray:
      if (IsVectorType(type)) return AppendVector(type, {bytes}, out);
      return AppendNestedText(type, bytes, out);
    case TypeId::kRecord:
    case TypeId::kMap:
      return AppendNestedText(type, bytes, out);
    default:
      out += bytes;
  }
}

template <typename Source>
void AppendTextOf(Type type, Source value, std::string& out) {
  switch (type.id) {
    case TypeId::kBool:
      return out.push_back(value.template Get<bool>() ? 't' : 'f');
    case TypeId::kInt16:
      return AppendInteger(value.template Get<int16_t>(), out);
    case TypeId::kInt32:
      return AppendInteger(value.template Get<int32_t>(), out);
    case TypeId::kInt64:
    case TypeId::kOid:
    case TypeId::kXid:
      return AppendInteger(value.template Get<int64_t>(), out);
    case TypeId::kFloat32:
      return AppendFloat32(value.template Get<float>(), out);
    case TypeId::kFloat64:
      return AppendFloat64(value.template Get<double>(), out);
    case TypeId::kNumeric:
      return AppendNumeric(value.template Get<Numeric>(), out);
    case TypeId::kDate:
      return AppendDate(value.template Get<Date>(), out);
    case TypeId::kTimestamp:
      return AppendTimestamp(value.template Get<Timestamp>(), out);
    case TypeId::kTimestampTz:
      return AppendTimestampTz(value.template Get<TimestampTz>(), out);
    case TypeId::kInterval:
      return AppendInterval(value.template Get<Interval>(), out);
    case TypeId::kTime:
      return AppendTime(value.template Get<Time>(), out);
    case TypeId::kEnum:
      out += EnumLabels(type)[static_cast<size_t>(value.template Get<int32_t>())];
      return;
    default:
      return AppendBytesText(type, value.template Get<std::string_view>(), out);
  }
}

int32_t ParseEnum(std::string_view text, Type type) {
  CheckValidText(text);
  const std::span<const std::string> labels = EnumLabels(type);
  const auto found = std::ranges::find(labels, text);
  if (found == labels.end()) {
    throw SqlError(SqlState::kInvalidTextRepresentation,
                   fmt::format("invalid input value for enum {}: \"{}\"", TypeName(type), text));
  }
  return static_cast<int32_t>(found - labels.begin());
}

// The result points into `arena`.
std::string_view ParseBytes(std::string_view text, Type type, Arena& arena) {
  CheckValidText(text);
  if (IsRegType(type.id)) return ParseReg(text, arena);
  switch (type.id) {
    case TypeId::kName:
      return arena.Copy(FitName(text).bytes);
    case TypeId::kByteChar:
      return ParseByteChar(text).bytes;
    case TypeId::kVoid:
      return {};
    case TypeId::kAclItem:
      return ParseAclItem(text, arena).bytes;
    case TypeId::kInet:
      return ParseInet(text, arena).bytes;
    case TypeId::kChar:
      return FitChar(arena.Copy(text), type.modifier, /*is_explicit=*/false, arena).bytes;
    case TypeId::kBytea:
      return ParseBytea(text, arena).bytes;
    case TypeId::kUuid:
      return ParseUuid(text, arena).bytes;
    case TypeId::kJson:
      CheckJson(text);
      return arena.Copy(text);
    case TypeId::kJsonb:
      return ParseJsonb(text, arena).bytes;
    case TypeId::kArray:
      if (IsVectorType(type)) return ParseVector(text, type, arena).bytes;
      return ParseNestedText(text, type, arena);
    case TypeId::kRecord:
    case TypeId::kMap:
      return ParseNestedText(text, type, arena);
    default:
      return arena.Copy(FitVarchar(text, type.modifier));
  }
}

}  // namespace

void AppendText(const Column& column, size_t row, std::string& out) {
  AppendTextOf(column.type(), RowSource{column, row}, out);
}

void AppendCellText(Type type, std::string_view cell, std::string& out) {
  AppendTextOf(type, CellSource{cell}, out);
}

void ParseText(std::string_view text, ColumnBuilder& out) {
  const int32_t modifier = out.type().modifier;
  switch (out.type().id) {
    case TypeId::kBool:
      return out.Append(ParseBool(text));
    case TypeId::kInt16:
      return out.Append(ParseInt16(text));
    case TypeId::kInt32:
      return out.Append(ParseInt32(text));
    case TypeId::kInt64:
      return out.Append(ParseInt64(text));
    case TypeId::kOid:
    case TypeId::kXid:
      return out.Append(int64_t{ParseOid(text).value()});
    case TypeId::kFloat32:
      return out.Append(ParseFloat32(text));
    case TypeId::kFloat64:
      return out.Append(ParseFloat64(text));
    case TypeId::kNumeric:
      return out.Append(FitToModifier(ParseNumeric(text, out.arena()), modifier, out.arena()));
    case TypeId::kDate:
      return out.Append(ParseDate(text));
    case TypeId::kTimestamp:
      return out.Append(FitToModifier(ParseTimestamp(text), modifier));
    case TypeId::kTimestampTz:
      return out.Append(FitToModifier(Timestamp{ParseTimestampTz(text).micros}, modifier));
    case TypeId::kInterval:
      return out.Append(ParseInterval(text, modifier));
    case TypeId::kTime:
      return out.Append(FitToModifier(ParseTime(text), modifier));
    case TypeId::kEnum:
      return out.Append(ParseEnum(text, out.type()));
    default:
      return out.Append(ParseBytes(text, out.type(), out.arena()));
  }
}

Value ParseText(std::string_view text, Type type) {
  ColumnBuilder builder(type, 1);
  ParseText(text, builder);
  return Value::Finish(builder);
}

std::string DescribeRow(std::span<const Column> columns, size_t row) {
  std::string description = "(";
  for (const Column& column : columns) {
    if (&column != columns.data()) description += ", ";
    if (column.IsNull(row)) {
      description += "null";
      continue;
    }
    std::string text;
    AppendText(column, row, text);
    description += TruncateToBytes(text, kMaxDescribedBytes);
    if (text.size() > kMaxDescribedBytes) description += "...";
  }
  return description + ")";
}

}  // namespace freshet
