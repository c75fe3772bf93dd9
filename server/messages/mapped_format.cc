#include "server/messages/mapped_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/json.h"
#include "sql/types/text_scanner.h"

namespace freshet {

MappedFormat::Part::Part(const FieldChoice& choice, const EncodingOptions& options,
                         const SchemaLookup& lookup)
    : decoder(choice.fields, choice.wanted, options, lookup),
      columns(choice.columns),
      is_raw(options.encoding == MessageEncoding::kBytes) {
  if (!is_raw || columns.empty() || !choice.fields.front().not_null) return;
  const MessageField& field = choice.fields.front();
  if_null.AddMisfit(0, field.name, "null", field.type, "the column is NOT NULL");
}

MappedFormat::MappedFormat(const Relation& source, const ColumnRoles& roles,
                           const MessageOptions& options, const SchemaLookup& lookup)
    : value_(roles.value, options.value, lookup),
      detail_columns_(roles.of_change),
      is_key_(roles.is_key),
      has_primary_key_(std::ranges::count(is_key_, true) > 0),
      upserts_(source.feed.format == MessageFormat::kUpsert),
      splits_arrays_(source.feed.format != MessageFormat::kDebezium &&
                     options.value.encoding == MessageEncoding::kJson),
      skips_comments_(options.value.java_csv.allows_comments) {
  if (options.key_is_stated) key_.emplace(roles.key, options.key, lookup);
  details_.reserve(detail_columns_.size());
  for (const uint32_t column : detail_columns_) {
    const ColumnDefinition& definition = source.columns[column];
    details_.push_back({*definition.included, definition.name,
                        JsonColumn(definition.type, TimestampUnit::kMillis)});
  }
  if (source.feed.format != MessageFormat::kDebezium) return;
  std::vector<std::string> key_names;
  std::vector<uint32_t> key_fields;
  for (uint32_t field = 0; field < roles.value.fields.size(); ++field) {
    const std::string& name = roles.value.fields[field].name;
    const auto column = std::ranges::find(source.columns, name, &ColumnDefinition::name);
    if (!is_key_[column - source.columns.begin()]) continue;
    key_names.push_back(name);
    key_fields.push_back(field);
  }
  if (options.value.encoding == MessageEncoding::kAvro) {
    avro_changes_.emplace(roles.value, std::move(key_fields), lookup);
  } else {
    envelope_.emplace(std::move(key_names), options.mapping->events_have_schemas);
  }
}

Effect MappedFormat::Add(const Message& message, uint32_t row, FaultList& faults) {
  const bool is_nothing = message.tombstone ? !upserts_ && !value_.is_raw
                                            : skips_comments_ && message.value.starts_with('#');
  if (is_nothing) return {};
  message_ = &message;
  faults_ = &faults;
  if (key_ && !ReadKey()) return {};

  if (message.tombstone) {
    const bool misfits = !upserts_ && !value_.if_null.message.empty();
    EndRow(kNoPlace, misfits ? &value_.if_null : nullptr, /*deletes=*/upserts_);
  } else if (envelope_ || avro_changes_) {
    AddChange();
  } else if (splits_arrays_ && !message.value.starts_with('{') &&
             TrimSpaces(message.value).starts_with('[')) {
    AddElements(TrimSpaces(message.value));
  } else {
    AddValue(message.value, /*deletes=*/false);
  }
  return {.rows = static_cast<uint32_t>(weights_.size()) - row};
}

// False if the message gives no row.
bool MappedFormat::ReadKey() {
  if (!message_->key) {
    key_place_ = kNoPlace;
    key_fault_ = key_->if_null.message.empty() ? nullptr : &key_->if_null;
    if (key_->is_raw && !upserts_) return true;
    Report({.message = "the message has no key, and its table has a key format"});
    return false;
  }
  key_fault_ = key_->decoder.Add(*message_->key);
  if (IsBroken(key_fault_)) {
    Report(*key_fault_, {}, kInKey);
    return false;
  }
  key_place_ = key_->decoded++;
  return true;
}

void MappedFormat::AddValue(std::string_view payload, bool deletes) {
  const DecodeFault* fault = value_.decoder.Add(payload);
  if (IsBroken(fault)) return Report(*fault);
  EndRow(value_.decoded++, fault, deletes);
}

void MappedFormat::AddElements(std::string_view array) {
  try {
    CheckJson(array);
  } catch (const SqlError&) {
    return Report({.message = "invalid JSON: the array is malformed"});
  }
  size_t count = 0;
  for (JsonCursor cursor({array}); cursor.Next();) ++count;
  if (count > kMaxRowsOfMessage)
    return Report({.message = fmt::format("the array has over {} elements", kMaxRowsOfMessage)});
  for (JsonCursor cursor({array}); cursor.Next();)
    AddValue(cursor.value().bytes, /*deletes=*/false);
}

void MappedFormat::AddChange() {
  ChangeSides sides;
  try {
    sides = envelope_ ? envelope_->Read(message_->value) : avro_changes_->Read(message_->value);
  } catch (const RegistryOutage& outage) {
    throw outage.error;
  } catch (const SqlError& error) {
    return Report({.message = error.message()});
  }
  if (sides.takes_back) AddSide(EventPart::kBefore);
  if (sides.adds) AddSide(EventPart::kAfter);
}

void MappedFormat::AddSide(EventPart side) {
  const bool deletes = side == EventPart::kBefore;
  if (envelope_) return AddValue(deletes ? envelope_->before() : envelope_->after(), deletes);
  EndRow(value_.decoded++, avro_changes_->Add(side), deletes);
}

void MappedFormat::EndRow(uint32_t value_place, const DecodeFault* fault, bool deletes) {
  const bool goes_by_key = deletes && has_primary_key_;
  if (fault != nullptr) [[unlikely]] {
    DecodeFault counted = *fault;
    if (goes_by_key) {
      std::erase_if(counted.misfit_columns,
                    [&](uint32_t place) { return !is_key_[value_.columns[place]]; });
    }
    if (!goes_by_key || !counted.misfit_columns.empty()) Report(counted, value_.columns);
  }
  if (key_) {
    if (key_fault_ != nullptr) Report(*key_fault_, key_->columns, kInKey);
    key_->places.push_back(key_place_);
  }
  for (size_t index = 0; index < details_.size(); ++index) AddDetail(index, deletes);
  value_.places.push_back(value_place);
  weights_.push_back(goes_by_key ? -1 : 1);
}

void MappedFormat::AddDetail(size_t index, bool deletes) {
  auto& [inclusion, name, values] = details_[index];
  if (inclusion.part == MessagePart::kDeleted) return values.builder().Append(deletes);
  const JsonValue value = envelope_->Find(inclusion.header);
  try {
    values.Append(value);
  } catch (const SqlError& error) {
    values.builder().AppendNull();
    DecodeFault fault;
    fault.AddMisfit(0, name, value.text, values.builder().type(), error.message());
    Report(fault, {&detail_columns_[index], 1});
  }
}

void MappedFormat::Report(const DecodeFault& fault, std::span<const uint32_t> columns,
                          std::string_view prefix) {
  faults_->Add(*message_, static_cast<uint32_t>(weights_.size()), fault, columns, prefix);
}

size_t MappedFormat::bytes() const {
  return (avro_changes_ ? avro_changes_->bytes() : value_.decoder.bytes()) +
         (key_ ? key_->decoder.bytes() : 0);
}

Upserts MappedFormat::Finish() {
  Batch rows{.weights = std::exchange(weights_, {})};
  weights_.reserve(rows.size());
  const auto take = [&](Part& part, const Batch& decoded) {
    for (const Column& column : decoded.columns)
      rows.columns.push_back(GatherPlaces(column, part.places));
    part.places.clear();
    part.decoded = 0;
  };
  take(value_, avro_changes_ ? avro_changes_->Finish() : value_.decoder.Finish());
  if (key_) take(*key_, key_->decoder.Finish());
  for (ChangeDetail& detail : details_) rows.columns.push_back(detail.values.builder().Finish());
  return {std::move(rows)};
}

}  // namespace freshet
