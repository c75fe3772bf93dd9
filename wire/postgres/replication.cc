#include "wire/postgres/replication.h"

#include <fmt/core.h>

#include <charconv>

#include "sql/types/binary_numbers.h"
#include "sql/types/sql_error.h"
#include "wire/postgres/field_reader.h"

namespace freshet::pg {
namespace {

// From 1970 to 2000, where PostgreSQL's clock starts.
constexpr std::chrono::seconds kServerEpoch{946'684'800};

SqlError UnknownInStream(std::string_view what, char code) {
  return {SqlState::kProtocolViolation, fmt::format("the replication stream has an unknown {}: {}",
                                                    what, static_cast<int>(code))};
}

bool ReadLsnHalf(std::string_view digits, uint32_t& half) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), half, 16);
  return error == std::errc() && end == digits.data() + digits.size();
}

void ReadLoggedValues(FieldReader& fields, std::vector<LoggedValue>& values) {
  using Kind = LoggedValue::Kind;
  values.resize(fields.Uint16());
  for (LoggedValue& value : values) {
    value.kind = static_cast<Kind>(fields.Byte());
    value.text = value.kind == Kind::kText ? fields.Bytes(fields.Uint32()) : std::string_view();
    if (value.kind != Kind::kText && value.kind != Kind::kNull && value.kind != Kind::kUnchanged)
      throw UnknownInStream("kind of value", static_cast<char>(value.kind));
  }
}

RelationMessage ReadRelationMessage(FieldReader& fields) {
  RelationMessage relation{.table = fields.Uint32()};
  const std::string_view schema = fields.String();
  relation.name = fmt::format("{}.{}", schema, fields.String());
  relation.has_full_identity = fields.Byte() == 'f';
  relation.columns.resize(fields.Uint16());
  for (LoggedColumn& column : relation.columns) {
    column.is_identity = (fields.Byte() & 1) != 0;
    column.name = fields.String();
    column.type = fields.Uint32();
    column.modifier = fields.Int32();
  }
  return relation;
}

TruncateMessage ReadTruncateMessage(FieldReader& fields) {
  TruncateMessage truncation;
  uint32_t count = fields.Uint32();
  fields.Byte();  // CASCADE and RESTART IDENTITY.
  while (count-- > 0) truncation.tables.push_back(fields.Uint32());
  return truncation;
}

CommitMessage ReadCommitMessage(FieldReader& fields, int64_t sent_at) {
  fields.Bytes(1 + sizeof(Lsn));  // Flags, and the start of the commit record.
  const Lsn end = fields.Int64();
  const uint64_t age = static_cast<uint64_t>(sent_at) - static_cast<uint64_t>(fields.Int64());
  return {end, std::chrono::microseconds(static_cast<int64_t>(age))};
}

}  // namespace

Lsn ParseLsn(std::string_view text) {
  const size_t slash = text.find('/');
  uint32_t high = 0;
  uint32_t low = 0;
  if (slash == std::string_view::npos || !ReadLsnHalf(text.substr(0, slash), high) ||
      !ReadLsnHalf(text.substr(slash + 1), low))
    throw SqlError(SqlState::kProtocolViolation, fmt::format("invalid log position \"{}\"", text));
  return static_cast<Lsn>(uint64_t{high} << 32 | low);
}

std::string LsnText(Lsn lsn) {
  return fmt::format("{:X}/{:X}", static_cast<uint32_t>(lsn >> 32), static_cast<uint32_t>(lsn));
}

StreamMessage StreamDecoder::Decode(std::string_view copy_data) {
  FieldReader fields(copy_data);
  const char envelope = fields.Byte();
  if (envelope == 'k') {
    const Lsn sent = fields.Int64();
    fields.Int64();  // The server's clock.
    return Keepalive{sent, fields.Byte() != 0};
  }
  if (envelope != 'w') throw UnknownInStream("message", envelope);
  fields.Bytes(2 * sizeof(Lsn));
  const int64_t sent_at = fields.Int64();

  switch (const char type = fields.Byte()) {
    case 'I':
    case 'U':
    case 'D':
      return DecodeRow(static_cast<RowMessage::Kind>(type), fields.rest());
    case 'B':
      return BeginMessage{fields.Int64()};
    case 'C':
      return ReadCommitMessage(fields, sent_at);
    case 'R':
      return ReadRelationMessage(fields);
    case 'T':
      return ReadTruncateMessage(fields);
    case 'Y':
    case 'O':
      return std::monostate();
    default:
      throw UnknownInStream("message", type);
  }
}

RowMessage StreamDecoder::DecodeRow(RowMessage::Kind kind, std::string_view body) {
  FieldReader fields(body);
  RowMessage row{.kind = kind, .table = fields.Uint32()};
  if (kind == RowMessage::Kind::kDelete || fields.rest().starts_with('K') ||
      fields.rest().starts_with('O')) {
    fields.Byte();
    ReadLoggedValues(fields, before_);
    row.before = before_;
  }
  if (kind != RowMessage::Kind::kDelete) {
    if (const char part = fields.Byte(); part != 'N') throw UnknownInStream("part of a row", part);
    ReadLoggedValues(fields, after_);
    row.after = after_;
  }
  fields.ExpectEnd();
  return row;
}

std::string StatusUpdate(Lsn received, Lsn durable, bool wants_reply) {
  const auto now = std::chrono::system_clock::now().time_since_epoch() - kServerEpoch;
  std::string message = "r";
  for (const Lsn place : {received, durable, durable}) SendNumber(place, message);
  SendNumber<int64_t>(std::chrono::duration_cast<std::chrono::microseconds>(now).count(), message);
  message += static_cast<char>(wants_reply);
  return message;
}

}  // namespace freshet::pg
