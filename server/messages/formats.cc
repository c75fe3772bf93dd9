#include "server/messages/formats.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

// No bytes are a whole value in the other encodings, such as a Protobuf message of defaults.
bool EmptyValueDeletes(const EncodingOptions& value) {
  return value.is_registered || value.encoding == MessageEncoding::kJson ||
         value.encoding == MessageEncoding::kCsv || value.encoding == MessageEncoding::kAvro;
}

DebeziumDecoder MakeDebeziumDecoder(const ColumnRoles& roles, const EncodingOptions& options,
                                    const SchemaLookup& lookup) {
  std::vector<uint32_t> key;
  for (uint32_t field = 0; field < roles.value.columns.size(); ++field) {
    if (roles.is_key[roles.value.columns[field]]) key.push_back(field);
  }
  if (options.encoding == MessageEncoding::kAvro) return {roles.value.fields, key, lookup};
  return {roles.value.fields, key, options.timestamp_unit};
}

}  // namespace

std::vector<uint32_t> FilledColumns(const ColumnRoles& roles) {
  std::vector<uint32_t> columns = roles.value.columns;
  columns.insert(columns.end(), roles.key.columns.begin(), roles.key.columns.end());
  columns.insert(columns.end(), roles.of_change.begin(), roles.of_change.end());
  return columns;
}

Column GatherPlaces(const Column& values, std::span<const uint32_t> places) {
  uint32_t unmoved = 0;
  while (unmoved < places.size() && places[unmoved] == unmoved) ++unmoved;
  if (unmoved == places.size() && unmoved == values.size()) return values;
  ColumnBuilder gathered(values.type(), places.size());
  gathered.Retain(values);
  VisitPhysical(values.type().id, [&]<typename T>(std::type_identity<T>) {
    for (const uint32_t place : places) {
      if (place == kNoPlace || values.IsNull(place)) {
        gathered.AppendNull();
      } else {
        gathered.Append(values.values<T>()[place]);
      }
    }
  });
  return gathered.Finish();
}

UpsertFormat::UpsertFormat(const ColumnRoles& roles, const MessageOptions& options,
                           const SchemaLookup& lookup)
    : values_(roles.value.fields, roles.value.wanted, options.value, lookup),
      value_columns_(roles.value.columns),
      key_columns_(roles.key.columns),
      empty_deletes_(EmptyValueDeletes(options.value)) {
  if (!key_columns_.empty()) keys_.emplace(roles.key, options, lookup);
}

Effect UpsertFormat::Add(const Message& message, uint32_t row, FaultList& faults) {
  if (!message.key) {
    faults.Add(message, row, {.message = "the message has no key, which FORMAT UPSERT needs"}, {});
    return {};
  }
  const DecodeFault* key_fault = keys_ ? keys_->Read(*message.key) : nullptr;
  if (IsBroken(key_fault)) {
    faults.Add(message, row, *key_fault, {}, kInKey);
    return {};
  }
  const bool deletes = message.tombstone || (empty_deletes_ && message.value.empty());
  const DecodeFault* fault = deletes ? nullptr : values_.Add(message.value);
  if (fault != nullptr) faults.Add(message, row, *fault, value_columns_);
  if (IsBroken(fault)) return {};

  if (key_fault != nullptr) faults.Add(message, row, *key_fault, key_columns_, kInKey);
  if (keys_) keys_->Keep();
  weights_.push_back(deletes ? -1 : 1);
  return {.rows = 1, .deletes = deletes};
}

Upserts UpsertFormat::Finish() {
  Batch rows = values_.Finish();
  rows.weights = std::exchange(weights_, {});
  std::vector<uint32_t> places;
  places.reserve(rows.size());
  uint32_t next = 0;
  for (const int64_t weight : rows.weights) places.push_back(weight > 0 ? next++ : kNoPlace);
  for (Column& column : rows.columns) column = GatherPlaces(column, places);
  if (keys_) std::ranges::move(keys_->Finish().columns, std::back_inserter(rows.columns));
  return {std::move(rows)};
}

DebeziumFormat::DebeziumFormat(const ColumnRoles& roles, const MessageOptions& options,
                               const SchemaLookup& lookup)
    : changes_(MakeDebeziumDecoder(roles, options.value, lookup)),
      columns_(roles.value.columns),
      skips_frames_(options.value.encoding == MessageEncoding::kJson &&
                    options.value.is_registered) {}

Effect DebeziumFormat::Add(const Message& message, uint32_t row, FaultList& faults) {
  std::string_view key = message.key.value_or("");
  std::string_view value = message.value;
  if (skips_frames_) {
    TakeSchemaId(key);
    TakeSchemaId(value);
  }
  const DebeziumOutcome outcome = changes_.Add(key, value);
  if (outcome.fault != nullptr)
    faults.Add(message, row + outcome.rows - 1, *outcome.fault, columns_);
  return {.rows = outcome.rows,
          .deletes = outcome.rows > 0 && changes_.ends_with_delete(),
          .truncates = outcome.truncates,
          .lsn = outcome.lsn};
}

}  // namespace freshet
