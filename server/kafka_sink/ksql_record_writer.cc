#include "server/kafka_sink/ksql_record_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/kafka_sink/ksql_records.h"
#include "server/messages/ksql_subject.h"
#include "sql/types/binary_numbers.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"
#include "wire/ksql/schema_types.h"

namespace freshet {
namespace {

// In Feed::found.
constexpr const char* kFoundKeepsNullKeys = "keeps_null_keys";

// What a header takes in a record beside its name and value, at most.
constexpr size_t kHeaderFramingBytes = 10;

// Nothing here can check a row against a JSON Schema, so its names have to do.
void CheckSchemaHolds(const RegisteredSchema& schema, const KsqlPayload& payload) {
  const KsqlEncoder trial(payload, schema);
  if (schema.kind != SchemaKind::kJson || !payload.is_wrapped) return;
  const Type type = InferKsqlType(schema, "", /*keeps_case=*/true);
  for (const MessageField& field : payload.fields) {
    if (type.id == TypeId::kRecord &&
        std::ranges::count(RecordFields(type), field.name, &RecordField::name) > 0)
      continue;
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("schema {} has no property \"{}\"", schema.id, field.name));
  }
}

// A key's bytes hold its schema's id, and choose its partition, so a schema that serves is kept. An
// INSERT must suit a declared topic's schema, while a query owns that of its result.
bool CanKeepSchema(const RegisteredSchema& latest, const KsqlPayload& payload, bool is_derived) {
  try {
    CheckSchemaHolds(latest, payload);
    return !is_derived ||
           InferKsqlType(latest, payload.format.schema_name, /*keeps_case=*/true) == payload.type();
  } catch (const SqlError&) {
    return false;
  }
}

}  // namespace

void KeepNullKeys(Relation& sink) { sink.feed.found[kFoundKeepsNullKeys] = "true"; }

void SettleKsqlSchemas(Relation& sink, const CancelToken& cancel) {
  const KsqlDefinition target = DefinitionOf(sink);
  for (const RecordPart part : {RecordPart::kKey, RecordPart::kValue}) {
    const KsqlPayload payload(target, part);
    if (payload.fields.empty() || !UsesRegistry(payload.format.encoding)) continue;
    KsqlSubject subject(target.topic, part, KsqlRegistryUrlOf(sink), cancel);
    std::optional<RegisteredSchema> schema = subject.Find();
    if (payload.format.schema_id) {
      CheckSchemaHolds(*schema, payload);
    } else if (!schema || !CanKeepSchema(*schema, payload, target.is_derived)) {
      schema = subject.Register(payload.OwnSchema());
    }
    (part == RecordPart::kKey ? DeclareKeySchema : DeclareSchema)(*schema, sink.feed);
  }
}

KsqlRecordWriter::KsqlRecordWriter(const Relation& sink, const KafkaSinkOptions& options,
                                   size_t limit_bytes, kafka::RecordList& out)
    : target_(DefinitionOf(sink)),
      keeps_null_keys_(!target_.is_table && sink.feed.found.contains(kFoundKeepsNullKeys)),
      window_start_(PlacesOf(target_, record_column::kInSink).window_start),
      limit_bytes_(limit_bytes),
      list_records_(options.list_records),
      list_bytes_(options.list_bytes),
      out_(out) {
  const auto make = [&](RecordPart part, const EncodingOptions& settled, auto& encoder) {
    const KsqlPayload payload(target_, part, record_column::kInSink);
    if (payload.fields.empty()) return;
    encoder.emplace(payload,
                    UsesRegistry(payload.format.encoding) ? settled.declared : std::nullopt);
  };
  make(RecordPart::kKey, options.messages.key, keys_);
  make(RecordPart::kValue, options.messages.value, values_);
}

void KsqlRecordWriter::Load(const Batch& rows) {
  if (keys_) keys_->Load(rows);
  if (values_) values_->Load(rows);
}

void KsqlRecordWriter::Unload() {
  if (keys_) keys_->Unload();
  if (values_) values_->Unload();
}

size_t KsqlRecordWriter::WriteUntilFull(const Batch& rows, size_t row, Refusals& refusals) {
  for (; row < rows.size() && !is_full(); ++row) {
    const size_t bytes = out_.bytes.size();
    const size_t headers = out_.headers.size();
    try {
      WriteRow(rows, row);
    } catch (const SqlError& error) {
      out_.bytes.resize(bytes);
      out_.headers.resize(headers);
      refusals.Add(rows, row, error.message());
    }
  }
  return row;
}

void KsqlRecordWriter::WriteRow(const Batch& rows, size_t row) {
  // A NULL time is 0, which stands for the time of sending.
  const int64_t millis = rows.columns[record_column::kTime].values<int64_t>()[row];
  if (millis < 0)
    throw SqlError(SqlState::kDataException, "the time of a record cannot be before 1970");
  const size_t start = out_.bytes.size();
  const size_t first_header = out_.headers.size();
  const kafka::RecordList::Entry entry{WriteKey(rows, row), WriteValue(rows, row)};
  if (!entry.key && target_.is_table)
    throw SqlError(SqlState::kNotNullViolation, "the key of a table cannot be null");
  WriteHeaders({rows.columns[record_column::kHeaders].values<std::string_view>()[row]});

  const size_t headers = out_.headers.size() - first_header;
  if (const size_t size = Since(start).size + headers * kHeaderFramingBytes; size > limit_bytes_) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("the record is too large: it has {} bytes, and the limit is {}",
                               size, limit_bytes_));
  }
  out_.entries.push_back(entry);
  out_.details.push_back({millis, first_header, headers});
}

std::optional<KsqlRecordWriter::Extent> KsqlRecordWriter::WriteKey(const Batch& rows, size_t row) {
  if (!keys_ || ((keys_->is_single() || keeps_null_keys_) && keys_->AreAllNull(row)))
    return std::nullopt;
  const size_t start = out_.bytes.size();
  keys_->Encode(row, out_.bytes);
  if (!window_start_) return Since(start);
  if (rows.columns[*window_start_].IsNull(row))
    throw SqlError(SqlState::kNotNullViolation, "a windowed key needs a window");
  if (target_.topic.window.kind == KeyWindow::kSession)
    SendNumber(rows.columns[*window_start_ + 1].values<int64_t>()[row], out_.bytes);
  SendNumber(rows.columns[*window_start_].values<int64_t>()[row], out_.bytes);
  return Since(start);
}

std::optional<KsqlRecordWriter::Extent> KsqlRecordWriter::WriteValue(const Batch& rows,
                                                                     size_t row) {
  if (!values_ || rows.columns[record_column::kNullValue].values<bool>()[row]) return std::nullopt;
  const bool can_spell_null = target_.topic.value.encoding == TopicEncoding::kDelimited;
  if (values_->is_bare() && !can_spell_null && values_->AreAllNull(row)) return std::nullopt;
  const size_t start = out_.bytes.size();
  values_->Encode(row, out_.bytes);
  return Since(start);
}

void KsqlRecordWriter::WriteHeaders(Array headers) {
  const auto copy = [this](std::string_view bytes) {
    out_.bytes += bytes;
    return Since(out_.bytes.size() - bytes.size());
  };
  const CellList pairs = headers.elements();
  for (size_t index = 0; index < pairs.size(); ++index) {
    const Record pair{pairs[index].value_or("")};
    out_.headers.push_back({.name = copy(pair.field(0).value_or(""))});
    if (const Cell value = pair.field(1)) out_.headers.back().value = copy(*value);
  }
}

}  // namespace freshet
