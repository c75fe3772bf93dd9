#include "server/messages/ksql_record_format.h"

#include <utility>

#include "sql/types/array.h"
#include "sql/types/binary_numbers.h"
#include "sql/types/record.h"
#include "sql/types/utf8.h"

namespace freshet {

KsqlRecordFormat::KsqlRecordFormat(const Relation& source, const ColumnRoles& roles,
                                   const SchemaLookup& lookup)
    : filled_(roles.value.columns), width_(source.columns.size()) {
  const KsqlDefinition definition = DefinitionOf(source);
  window_ = definition.topic.window;
  const KsqlPayload key(definition, RecordPart::kKey, record_column::kInSource);
  const KsqlPayload value(definition, RecordPart::kValue, record_column::kInSource);
  if (!key.fields.empty()) keys_.emplace(key, filled_, lookup);
  if (!value.fields.empty()) values_.emplace(value, filled_, lookup);
  needs_.key = keys_.has_value();
  for (const uint32_t column : filled_) {
    const std::optional<Inclusion>& inclusion = source.columns[column].included;
    if (!inclusion || inclusion->part == MessagePart::kKey) continue;
    details_.push_back({column, *inclusion, ColumnBuilder(source.columns[column].type)});
    if (inclusion->part == MessagePart::kTimestamp) needs_.timestamp = true;
    if (inclusion->part == MessagePart::kHeader || inclusion->part == MessagePart::kHeaders)
      needs_.headers = true;
  }
}

Effect KsqlRecordFormat::Add(const Message& message, uint32_t row, FaultList& faults) {
  const auto skip = [&](const DecodeFault& fault, std::string_view prefix) {
    faults.Add(message, row, {.message = fault.message}, {}, prefix);
    return Effect{};
  };
  if (const DecodeFault* fault = keys_ ? ReadKey(message.key) : nullptr)
    return skip(*fault, kInKey);
  has_null_value_ = message.tombstone;
  if (values_) {
    values_->ReadNull();
    if (const DecodeFault* fault = message.tombstone ? nullptr : values_->Read(message.value))
      return skip(*fault, "");
    has_null_value_ = values_->is_null();
    values_->Keep();
  }
  if (keys_) keys_->Keep();
  for (Detail& detail : details_) AddDetail(message, detail);
  ++rows_;
  return {.rows = 1};
}

const DecodeFault* KsqlRecordFormat::ReadKey(std::optional<std::string_view> key) {
  if (!key) {
    window_bytes_ = {};
    keys_->ReadNull();
    return nullptr;
  }
  const size_t suffix = WindowBytes(window_.kind);
  if (key->size() < suffix) {
    fault_.message = "there are too few bytes for a window";
    return &fault_;
  }
  window_bytes_ = key->substr(key->size() - suffix);
  return keys_->Read(key->substr(0, key->size() - suffix));
}

void KsqlRecordFormat::AddDetail(const Message& message, Detail& detail) {
  ColumnBuilder& out = detail.values;
  switch (detail.inclusion.part) {
    case MessagePart::kTimestamp:
      return message.timestamp_millis ? out.Append(*message.timestamp_millis) : out.AppendNull();
    case MessagePart::kDeleted:
      return out.Append(has_null_value_);
    case MessagePart::kPartition:
      return out.Append(message.partition);
    case MessagePart::kOffset:
      return out.Append(message.offset);
    case MessagePart::kHeaders:
      if (message.headers.empty() && detail.column == record_column::kHeaders)
        return out.AppendNull();
      return AddHeaders(message.headers, out);
    case MessagePart::kHeader: {
      const std::optional<std::string_view> bytes = message.LastHeader(detail.inclusion.header);
      if (!bytes) return out.AppendNull();
      header_bytes_ += bytes->size();
      return out.Append(out.arena().Copy(*bytes));
    }
    default:
      return AddWindowBound(detail.inclusion.part, out);
  }
}

// A key ends with its window's start. That of a session has its end before that.
void KsqlRecordFormat::AddWindowBound(MessagePart bound, ColumnBuilder& out) const {
  if (window_bytes_.empty()) return out.AppendNull();
  const bool is_end = bound == MessagePart::kWindowEnd;
  std::string_view bytes =
      window_bytes_.substr(is_end ? 0 : window_bytes_.size() - sizeof(int64_t));
  auto millis = Receive<int64_t>(bytes);
  if (is_end && window_.kind != KeyWindow::kSession &&
      __builtin_add_overflow(millis, window_.size_ms, &millis))
    millis = INT64_MAX;
  out.Append(millis);
}

// A name that is not text must not cost the record, as most queries merely pass headers on.
void KsqlRecordFormat::AddHeaders(std::span<const MessageHeader> headers, ColumnBuilder& out) {
  const size_t bytes_before = out.arena().bytes();
  for (const MessageHeader& header : headers) {
    if (IsValidText(header.name)) {
      pair_.Add(header.name);
    } else {
      pair_.Add(MakePrintable(header.name));
    }
    pair_.Add(header.value);
    headers_.AddValue(MakeRecord(pair_, out.arena()));
  }
  out.Append(MakeArray(headers_, out.arena()).bytes);
  header_bytes_ += out.arena().bytes() - bytes_before;
}

size_t KsqlRecordFormat::bytes() const {
  return (keys_ ? keys_->bytes() : 0) + (values_ ? values_->bytes() : 0) + header_bytes_ +
         rows_ * details_.size() * sizeof(int64_t);
}

Upserts KsqlRecordFormat::Finish() {
  std::vector<Column> columns(width_);
  if (keys_) keys_->Finish(columns);
  if (values_) values_->Finish(columns);
  for (Detail& detail : details_) {
    columns[detail.column] = detail.values.Finish();
    detail.values = ColumnBuilder(detail.values.type(), rows_);
  }
  header_bytes_ = 0;
  Batch rows;
  rows.weights.assign(std::exchange(rows_, 0), 1);
  rows.columns.reserve(filled_.size());
  for (const uint32_t column : filled_) rows.columns.push_back(std::move(columns[column]));
  return {std::move(rows)};
}

}  // namespace freshet
