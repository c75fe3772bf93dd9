#include "server/messages/included_column.h"

#include <utility>

#include "sql/types/array.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"
#include "sql/types/utf8.h"

namespace freshet {
namespace {

std::optional<std::string_view> LastHeader(const Message& message, std::string_view name) {
  for (size_t count = message.headers.size(); count > 0; --count) {
    if (message.headers[count - 1].name == name) return message.headers[count - 1].value;
  }
  return std::nullopt;
}

}  // namespace

IncludedColumn::IncludedColumn(MessageField field, Inclusion inclusion,
                               std::optional<TimestampUnit> unit)
    : field_(std::move(field)), inclusion_(std::move(inclusion)), column_(field_.type, unit) {}

void IncludedColumn::AddNeeds(MessageNeeds& needs) const {
  const MessagePart part = inclusion_.part;
  if (part == MessagePart::kKey) needs.key = true;
  if (part == MessagePart::kTimestamp) needs.timestamp = true;
  if (part == MessagePart::kHeader || part == MessagePart::kHeaders) needs.headers = true;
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
      return column_.builder().Append(message.partition);
    case MessagePart::kOffset:
      return column_.builder().Append(message.offset);
    case MessagePart::kHeader:
      return AppendBytes(LastHeader(message, inclusion_.header));
    case MessagePart::kHeaders:
      return AppendHeaders(message.headers);
  }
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
  column_.builder().Append(TimestampFromUnixMicros(micros));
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
