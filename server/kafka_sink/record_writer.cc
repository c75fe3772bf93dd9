#include "server/kafka_sink/record_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/sql_error.h"

namespace freshet {

RecordShape::RecordShape(const Relation& sink, const std::optional<RecordMapping>& mapping)
    : format(sink.feed.format),
      key_columns(mapping ? mapping->key_columns : sink.feed.key),
      has_brief_events(mapping && format == MessageFormat::kDebezium),
      details(sink, mapping ? mapping->time_zone : "") {
  const auto field_of = [&](uint32_t column) {
    return MessageField{sink.columns[column].name, sink.layout.types[column]};
  };
  for (const uint32_t column : key_columns) {
    key_fields.push_back(field_of(column));
    if (mapping) key_fields.back().name.erase(0, mapping->key_prefix.size());
  }

  // A value of one column leaves the key's columns to the key.
  const MessageEncoding encoding = sink.feed.encoding;
  const size_t columns = sink.layout.types.size();
  const bool is_bare = columns > key_columns.size() &&
                       (encoding == MessageEncoding::kText || encoding == MessageEncoding::kBytes);
  const bool omits_key = mapping ? mapping->value_omits_key : is_bare;
  for (uint32_t column = 0; column < columns; ++column) {
    if (sink.columns[column].included) continue;
    if (omits_key && std::ranges::count(key_columns, column) > 0) continue;
    value_columns.push_back(column);
    value_fields.push_back(field_of(column));
  }
  if (format == MessageFormat::kDebezium)
    value_fields = ChangeEventFields(value_fields, has_brief_events);
}

RecordWriter::RecordWriter(RecordShape shape, const KafkaSinkOptions& options, RecordLimits limits,
                           std::string table, kafka::RecordList& out)
    : shape_(std::move(shape)),
      limits_(limits),
      list_records_(options.list_records),
      list_bytes_(options.list_bytes),
      table_(std::move(table)),
      value_encoder_(shape_.value_fields, options.messages.value, options.json),
      out_(out) {
  if (shape_.key_fields.empty()) return;
  const EncodingOptions& key = options.messages.key;
  const bool is_bare =
      key.encoding == MessageEncoding::kText || key.encoding == MessageEncoding::kBytes;
  if (is_bare && shape_.key_fields.size() > 1) {
    throw SqlError(
        SqlState::kInvalidTableDefinition,
        fmt::format("KEY ENCODE {} needs a primary_key of one column", EncodeName(key.encoding)));
  }
  key_encoder_.emplace(shape_.key_fields, key, options.json);
}

void RecordWriter::Load(const SinkBatch& batch) {
  rows_ = &batch.rows;
  if (key_encoder_) keys_ = batch.rows.Select(shape_.key_columns);
  if (shape_.format == MessageFormat::kDebezium) {
    events_ = ChangeEvents(batch, shape_.value_columns, shape_.value_fields, table_);
    values_ = events_.creates;
  } else {
    values_ = batch.rows.Select(shape_.value_columns);
  }
}

void RecordWriter::Unload() {
  keys_ = {};
  values_ = {};
  events_ = {};
}

size_t RecordWriter::WriteUntilFull(const SinkBatch& batch, size_t row, Refusals& refusals) {
  for (; row < batch.changes.size() && !is_full(); ++row) {
    switch (batch.changes[row]) {
      case RowChange::kInsert:
        Insert(batch, row, refusals);
        break;
      case RowChange::kDelete:
        Retract(row, /*leaves_tombstone=*/!shape_.has_brief_events);
        break;
      case RowChange::kBefore:
        break;
      case RowChange::kAfter:
        Update(batch, row, refusals);
        break;
    }
  }
  return row;
}

std::optional<RecordWriter::Extent> RecordWriter::Encode(PayloadEncoder& encoder, const Batch& rows,
                                                         size_t row) {
  if (encoder.IsNull(rows, row)) return std::nullopt;
  const size_t start = out_.bytes.size();
  encoder.Encode(rows, row, out_.bytes);
  return Extent{start, out_.bytes.size() - start};
}

std::optional<RecordWriter::Entry> RecordWriter::EntryOf(const Batch& values, size_t row,
                                                         size_t limit_bytes) {
  const size_t start = out_.bytes.size();
  try {
    Entry entry;
    if (key_encoder_) entry.key = Encode(*key_encoder_, keys_, row);
    entry.value = Encode(value_encoder_, values, row);
    const size_t size =
        entry.size() + (shape_.details.any() ? shape_.details.Measure(*rows_, row) : 0);
    if (size <= limit_bytes) [[likely]]
      return entry;
    cause_ = fmt::format("the message is too large: it has {} bytes, and the limit is {}", size,
                         limit_bytes);
  } catch (const SqlError& error) {
    cause_ = error.message();
  }
  out_.bytes.resize(start);
  return std::nullopt;
}

std::optional<RecordWriter::Entry> RecordWriter::Arriving(const SinkBatch& batch, size_t row,
                                                          Refusals& refusals) {
  std::optional<Entry> entry = EntryOf(values_, row, limits_.now_bytes);
  if (!entry) refusals.Add(batch.rows, row, cause_);
  return entry;
}

void RecordWriter::Push(const Entry& entry, size_t row) {
  out_.entries.push_back(entry);
  if (shape_.details.any()) shape_.details.Add(*rows_, row, out_);
}

void RecordWriter::Insert(const SinkBatch& batch, size_t row, Refusals& refusals) {
  if (const std::optional<Entry> entry = Arriving(batch, row, refusals)) Push(*entry, row);
}

void RecordWriter::Retract(size_t row, bool leaves_tombstone) {
  const bool has_events = shape_.format == MessageFormat::kDebezium;
  const std::optional<Entry> entry =
      EntryOf(has_events ? events_.deletes : values_, row, limits_.ever_bytes);
  if (!entry) return;
  if (has_events && entry->size() <= limits_.now_bytes) Push(*entry, row);
  if (leaves_tombstone && key_encoder_) Push({.key = entry->key}, row);
}

void RecordWriter::Update(const SinkBatch& batch, size_t after, Refusals& refusals) {
  const size_t before = after - 1;
  if (shape_.has_brief_events) {
    Retract(before, /*leaves_tombstone=*/false);
    return Insert(batch, after, refusals);
  }
  std::optional<Entry> entry = Arriving(batch, after, refusals);
  if (!entry) return Retract(before, /*leaves_tombstone=*/true);

  // Keys that are equal in SQL may differ in their bytes, or in whether they can be encoded.
  bool keeps_key = false;
  const size_t end = out_.bytes.size();
  try {
    const std::optional<Extent> old_key = Encode(*key_encoder_, keys_, before);
    keeps_key = old_key && entry->key && out_.at(*old_key) == out_.at(*entry->key);
  } catch (const SqlError&) {
    // Then the old row was refused, as Retract will find.
  }
  out_.bytes.resize(end);

  if (!keeps_key) {
    Retract(before, /*leaves_tombstone=*/true);
  } else if (shape_.format == MessageFormat::kDebezium) {
    // This holds the old row, so it also shows that the old row was writable.
    if (const std::optional<Entry> update = EntryOf(events_.updates, after, limits_.now_bytes)) {
      entry = update;
    } else {
      Retract(before, /*leaves_tombstone=*/false);
    }
  }
  Push(*entry, after);
}

}  // namespace freshet
