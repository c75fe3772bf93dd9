#include "wire/formats/json_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/types/nested.h"
#include "sql/types/sql_error.h"
#include "wire/formats/field_names.h"
#include "wire/formats/java_json.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_column.h"
#include "wire/formats/json_nested.h"
#include "wire/formats/json_parser.h"
#include "wire/formats/json_shape.h"

namespace freshet {

// A message's values are first put in slots, one for each wanted column and a last for all that
// is not wanted. Only a message that proves valid is converted, so nothing is ever taken back.
struct JsonDecoder::Impl {
  Impl(std::span<const MessageField> all_fields, std::span<const uint32_t> wanted,
       std::optional<TimestampUnit> unit, std::optional<JavaStyle> style)
      : java(style),
        unwanted(static_cast<uint32_t>(wanted.size())),
        slot_of_field(all_fields.size(), unwanted),
        values(wanted.size() + 1) {
    for (const MessageField& field : all_fields) {
      names.AddColumn(field.name);
      if (java && java->requires_fields) required.push_back(field.name);
    }
    for (const uint32_t index : wanted) {
      const MessageField& field = all_fields[index];
      slot_of_field[index] = static_cast<uint32_t>(fields.size());
      fields.push_back(field);
      columns.emplace_back(field.type, unit, java);
      row_bytes += ValueWidth(field.type.id);
      checks_nulls = checks_nulls || field.not_null;
      if (java && IsNested(field.type.id)) forgiving_slots.push_back(slot_of_field[index]);
    }
  }

  // Of the members for one column, the last with its exact name wins, or else the last.
  void AssignSlots(std::span<const JsonMember> members) {
    member_slots.clear();
    has_exact.assign(values.size(), false);
    is_present.assign(required.size(), false);
    for (const JsonMember& member : members) {
      std::optional<FieldMatch> match = names.Find(member.name);
      if (java && match && !match->exact) match.reset();
      if (match && !required.empty()) is_present[match->column] = true;
      const uint32_t slot = match ? slot_of_field[match->column] : unwanted;
      const bool exact = match && match->exact;
      member_slots.push_back(exact || !has_exact[slot] ? slot : unwanted);
      if (exact) has_exact[slot] = true;
    }
  }

  // For a message that does not have the shape of the last. False if it is broken.
  bool ParseAndLearn(std::string_view message) {
    std::optional<std::string> problem = parser.Parse(message);
    if (problem && java && EscapeControlCharacters(message, repaired)) {
      message = repaired;
      problem = parser.Parse(message);
    }
    if (problem) {
      fault = {.message = std::move(*problem)};
      return false;
    }
    const std::span<const JsonMember> members = parser.members();
    AssignSlots(members);
    if (const auto absent = std::find(is_present.begin(), is_present.end(), false);
        absent != is_present.end()) {
      fault = {.message = fmt::format("the message has no member \"{}\"",
                                      required[absent - is_present.begin()])};
      return false;
    }
    shape.Learn(message, members, member_slots);

    // The slots that the new shape does not fill stay NULL for as long as it matches.
    std::ranges::fill(values, JsonValue{});
    for (size_t i = 0; i < members.size(); ++i) values[member_slots[i]] = members[i].value;
    return true;
  }

  // False if a value does not fit.
  bool AppendRow() {
    fault.misfit_columns.clear();
    for (uint32_t column = 0; column < unwanted; ++column) {
      const JsonValue& value = values[column];
      if (checks_nulls && fields[column].not_null && value.kind == JsonValue::Kind::kNull) {
        AppendMisfit(column, "", "null", fields[column].type, "the column is NOT NULL");
        continue;
      }
      try {
        columns[column].Append(value);
      } catch (const PartMisfit& misfit) {
        AppendMisfit(column, misfit.path, misfit.value, misfit.type, misfit.message());
      } catch (const SqlError& error) {
        AppendMisfit(column, "", value.text, fields[column].type, error.message());
        if (java && IsForgiven(error, *java) && !fields[column].not_null) unforgiven.pop_back();
      }
    }
    for (const uint32_t column : forgiving_slots) {
      if (const PartMisfit* part = columns[column].ForgivenPart(values[column]))
        fault.AddMisfit(column, fields[column].name, part->value, part->type, part->message());
    }
    ++rows;
    if (fault.misfit_columns.empty()) return true;
    fault.ForgiveAllBut(std::exchange(unforgiven, {}));
    return false;
  }

  // `path` leads from the column to the value.
  void AppendMisfit(uint32_t column, std::string_view path, std::string_view value, Type type,
                    std::string_view cause) {
    columns[column].builder().AppendNull();
    fault.AddMisfit(column, fields[column].name + std::string(path), value, type, cause);
    unforgiven.push_back(column);
  }

  std::optional<JavaStyle> java;
  FieldNames names;
  std::vector<std::string> required;      // All the fields, or none.
  std::vector<uint32_t> forgiving_slots;  // Those in whose values a part may be forgiven.
  uint32_t unwanted;                      // The last slot.
  std::vector<uint32_t> slot_of_field;
  size_t row_bytes = sizeof(int64_t);  // With its weight, and without its strings.
  bool checks_nulls = false;

  // By slot.
  std::vector<MessageField> fields;
  std::vector<JsonColumn> columns;
  std::vector<JsonValue> values;

  JsonShape shape;
  JsonParser parser;
  size_t rows = 0;
  DecodeFault fault;
  std::vector<uint32_t> unforgiven;  // Of the row's misfits.

  // Kept only to reuse their memory.
  std::vector<uint32_t> member_slots;
  std::vector<bool> has_exact;
  std::vector<bool> is_present;
  std::string repaired;
};

JsonDecoder::JsonDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                         std::optional<TimestampUnit> unit, std::optional<JavaStyle> java)
    : impl_(std::make_unique<Impl>(fields, wanted, unit, java)) {}

JsonDecoder::~JsonDecoder() = default;

const DecodeFault* JsonDecoder::Add(std::string_view message) {
  Impl& self = *impl_;
  const bool known_shape =
      message.size() <= kMaxJsonBytes && self.shape.Match(message, self.values);
  if (!known_shape && !self.ParseAndLearn(message)) return &self.fault;
  return self.AppendRow() ? nullptr : &self.fault;
}

size_t JsonDecoder::bytes() const {
  size_t total = impl_->rows * impl_->row_bytes;
  for (JsonColumn& column : impl_->columns) total += column.builder().arena().bytes();
  return total;
}

Batch JsonDecoder::Finish() {
  const size_t rows = std::exchange(impl_->rows, 0);
  Batch batch;
  batch.weights.assign(rows, 1);
  batch.columns.reserve(impl_->columns.size());
  for (JsonColumn& column : impl_->columns) {
    ColumnBuilder& builder = column.builder();
    batch.columns.push_back(builder.Finish());
    builder = ColumnBuilder(builder.type(), rows);  // The next batch is likely to be as long.
  }
  return batch;
}

}  // namespace freshet
