#include "sql/types/text_format.h"

#include "sql/types/datetime_text.h"
#include "sql/types/scalar_text.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

// PostgreSQL cuts each value of a failing row at the same length.
constexpr size_t kMaxDescribedBytes = 64;

}  // namespace

void AppendText(const Column& column, size_t row, std::string& out) {
  switch (column.type().id) {
    case TypeId::kBool:
      return out.push_back(column.values<bool>()[row] ? 't' : 'f');
    case TypeId::kInt16:
      return AppendInteger(column.values<int16_t>()[row], out);
    case TypeId::kInt32:
      return AppendInteger(column.values<int32_t>()[row], out);
    case TypeId::kInt64:
      return AppendInteger(column.values<int64_t>()[row], out);
    case TypeId::kFloat32:
      return AppendFloat32(column.values<float>()[row], out);
    case TypeId::kFloat64:
      return AppendFloat64(column.values<double>()[row], out);
    case TypeId::kNumeric:
      return AppendNumeric(column.values<Numeric>()[row], out);
    case TypeId::kDate:
      return AppendDate(column.values<Date>()[row], out);
    case TypeId::kTimestamp:
      return AppendTimestamp(column.values<Timestamp>()[row], out);
    case TypeId::kTimestampTz:
      return AppendTimestampTz(column.values<TimestampTz>()[row], out);
    case TypeId::kInterval:
      return AppendInterval(column.values<Interval>()[row], out);
    case TypeId::kUnknown:
    case TypeId::kText:
    case TypeId::kVarchar:
      out += column.values<std::string_view>()[row];
  }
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
    case TypeId::kUnknown:
    case TypeId::kText:
    case TypeId::kVarchar:
      CheckValidText(text);
      return out.Append(out.arena().Copy(FitVarchar(text, modifier)));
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
