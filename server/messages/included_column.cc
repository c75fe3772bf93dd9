#include "server/messages/included_column.h"

#include <utility>

#include "sql/types/array.h"
#include "sql/types/map.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"
#include "wire/formats/java_values.h"

namespace freshet {

IncludedColumn::IncludedColumn(MessageField field, Inclusion inclusion,
                               std::optional<TimestampUnit> unit, const std::string& zone)
    : field_(std::move(field)), inclusion_(std::move(inclusion)), column_(field_.type, unit) {
  if (!zone.empty() && field_.type.id == TypeId::kTimestamp) zone_ = TimeZone::ForSetting(zone);
}

void IncludedColumn::AddNeeds(MessageNeeds& needs) const {
  const MessagePart part = inclusion_.part;
  if (part == MessagePart::kKey) needs.key = true;
  if (part == MessagePart::kTimestamp) needs.timestamp = true;
  if (part == MessagePart::kHeader || part == MessagePart::kHeaders ||
      part == MessagePart::kHeaderMap)
    needs.headers = true;
}

const DecodeFault* IncludedColumn::Add(const Message& message) {
  try {
    shown_ = "null";
    Append(message);
    return nullptr;
  } catch (const SqlError& error) {
    AddNull();
    fault_.misfit_columns.clear();
    fault_.AddMisfit(0, field_.name, shown_, field_.type, error.message());
    return &fault_;
  }
}

void IncludedColumn::Append(const Message& message) {
  switch (inclusion_.part) {
    case MessagePart::kKey:
      return AppendBytes(message.key);
    case MessagePart::kTimestamp:
      return AppendTime(message.timestamp_millis);
    case MessagePart::kPartition:
      return AppendNumber(message.partition);
    case MessagePart::kOffset:
      return AppendNumber(message.offset);
    case MessagePart::kHeader:
      return AppendBytes(message.LastHeader(inclusion_.header));
    case MessagePart::kHeaders:
      return AppendHeaders(message.headers);
    case MessagePart::kTopic:
      return AppendBytes(message.topic);
    case MessagePart::kHeaderMap:
      return AppendHeaderMap(message.headers);
    case MessagePart::kDeleted:
    case MessagePart::kChangeSource:
    case MessagePart::kWindowStart:
    case MessagePart::kWindowEnd:
      return AppendAbsent();  // Only a format knows these.
  }
}

void IncludedColumn::AppendNumber(int64_t number) {
  shown_ = "(the message's place)";
  const TypeId id = field_.type.id;
  if (id >= TypeId::kInt16 && id <= TypeId::kInt64)
    return AddCheckedInteger(number, column_.builder());
  column_.Append(std::to_string(number));
}

void IncludedColumn::AppendAbsent() {
  if (field_.not_null) throw SqlError(SqlState::kNotNullViolation, "the column is NOT NULL");
  AddNull();
}

void IncludedColumn::AppendBytes(std::optional<std::string_view> bytes) {
  if (!bytes) return AppendAbsent();
  shown_ = *bytes;
  if (field_.type.id != TypeId::kBytea) return column_.Append(*bytes);
  column_.builder().Append(column_.builder().arena().Copy(*bytes));
}

void IncludedColumn::AppendTime(std::optional<int64_t> millis) {
  if (!millis) return AppendAbsent();
  shown_ = "(the message's time)";
  int64_t micros = 0;
  if (__builtin_mul_overflow(*millis, static_cast<int64_t>(TimestampUnit::kMillis), &micros))
    throw SqlError(SqlState::kDataException, "timestamp out of range");
  const int32_t precision = field_.type.modifier;
  const int lost_digits = precision < 0 ? 0 : kMaxTimePrecision - precision;
  micros -= micros % static_cast<int64_t>(kPowersOfTen[lost_digits]);
  const Timestamp time = TimestampFromUnixMicros(micros);
  column_.builder().Append(zone_ ? zone_->ToLocal({time.micros}) : time);
}

// Of several with one name, the last stands.
void IncludedColumn::AppendHeaderMap(std::span<const MessageHeader> headers) {
  const bool holds_text = MapValueType(field_.type).id != TypeId::kBytea;
  headers_.Clear();
  for (const MessageHeader& header : headers) {
    shown_ = header.name;
    CheckValidText(header.name);
    if (holds_text) CheckValidText(header.value.value_or(""));
    headers_.Add(header.name);
    headers_.Add(header.value);
  }
  ColumnBuilder& builder = column_.builder();
  builder.Append(MakeMap(headers_, MapKeyType(field_.type), builder.arena()).bytes);
}

// An array of (key, value) records.
void IncludedColumn::AppendHeaders(std::span<const MessageHeader> headers) {
  Arena& arena = column_.builder().arena();
  headers_.Clear();
  for (const MessageHeader& header : headers) {
    shown_ = header.name;
    CheckValidText(header.name);
    pair_.Clear();
    pair_.Add(header.name);
    pair_.Add(header.value);
    headers_.AddValue(MakeRecord(pair_, arena));
  }
  column_.builder().Append(MakeArray(headers_, arena).bytes);
}

}  // namespace freshet
