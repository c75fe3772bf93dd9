#include "wire/debezium/json_changes.h"

#include <algorithm>
#include <charconv>

#include "wire/formats/json_lookup.h"

namespace freshet {

JsonChanges::JsonChanges(std::span<const MessageField> fields, std::span<const uint32_t> key,
                         std::optional<TimestampUnit> unit)
    : fields_(fields.begin(), fields.end()),
      key_columns_(key.begin(), key.end()),
      is_key_(fields.size()),
      key_(fields, ""),
      before_(fields, "before"),
      after_(fields, "after") {
  columns_.reserve(fields.size());
  for (const MessageField& field : fields) {
    columns_.emplace_back(field.type, unit);
    row_bytes_ += ValueWidth(field.type.id);
  }
  for (const uint32_t column : key) {
    is_key_[column] = true;
    fields_[column].not_null = true;
  }
}

DebeziumOutcome JsonChanges::Add(std::string_view key, std::string_view value) {
  fault_.misfit_columns.clear();
  try {
    return event_.Read(value) ? AddEvent(key) : DebeziumOutcome{};
  } catch (const SqlError& error) {
    fault_ = {.message = error.message()};
    return {.fault = &fault_};
  }
}

DebeziumOutcome JsonChanges::AddEvent(std::string_view key) {
  const JsonValue letter = event_.Member("op");
  if (!letter.is_string()) {
    if (IsNotice()) return {};
    throw NotAChangeEvent();
  }
  const ChangeOp op = ParseChangeOp(letter.unquoted());
  if (op == ChangeOp::kMessage) return {};
  if (op == ChangeOp::kTruncate) return {.truncates = true};
  return op == ChangeOp::kDelete ? AddDelete(key) : AddUpsert(op, key);
}

// A heartbeat, the border of a transaction, or a change of schema.
bool JsonChanges::IsNotice() const {
  const auto has = [this](std::string_view name) { return !event_.Member(name).text.empty(); };
  const std::string_view status = event_.Member("status").text;
  return (has("ts_ms") && event_.members().size() == 1) ||
         (has("id") && (status == "\"BEGIN\"" || status == "\"END\"")) ||
         (has("source") && has("ddl"));
}

DebeziumOutcome JsonChanges::AddUpsert(ChangeOp op, std::string_view key) {
  if (!after_.Read(event_)) throw NoRowAfter();
  if (op == ChangeOp::kUpdate && key.empty() && ChangesKey()) return AddKeyChange();
  AppendAfter();

  // With several partitions, the delete before a create may well be another row's.
  NoteUpsert(op == ChangeOp::kCreate && !unavailable_.empty() && changes_.JustDeletedAt(Lsn()));
  return Added(1);
}

// Debezium splits an update in two only if it knows of a key.
bool JsonChanges::ChangesKey() {
  if (!before_.Read(event_)) return false;
  bool differs = false;
  for (const uint32_t column : key_columns_) {
    if (before_.value(column).kind == JsonValue::Kind::kNull) return false;
    differs = differs || before_.value(column).text != after_.value(column).text;
  }
  return differs;
}

// Both rows or neither.
DebeziumOutcome JsonChanges::AddKeyChange() {
  AppendKey(before_);
  AppendAfter();
  if (!fault_.misfit_columns.empty()) {
    for (ChangeColumn& column : columns_) column.builder().Truncate(changes_.size());
    throw SqlError(SqlState::kDataException, fault_.message);
  }
  changes_.AddDelete(std::nullopt);
  NoteUpsert(/*replaces_key=*/true);
  return Added(2);
}

// `before` is no second source for a column that the key lacks: it may be padded with zeros.
DebeziumOutcome JsonChanges::AddDelete(std::string_view key) {
  if (ReadKey(key)) {
    for (const uint32_t column : key_columns_) {
      if (key_.value(column).text.empty()) throw KeyLacksColumn(fields_[column].name);
    }
    AppendKey(key_);
  } else {
    if (!before_.Read(event_)) throw NoKeyToDelete();
    AppendKey(before_);
  }
  changes_.AddDelete(Lsn());
  return Added(1);
}

// Keys have a converter of their own, so they need not be JSON.
bool JsonChanges::ReadKey(std::string_view key) {
  return key.starts_with('{') && key_message_.Read(key) && key_.Read(key_message_);
}

std::optional<int64_t> JsonChanges::Lsn() const {
  const std::string_view text = MemberOf({event_.Member("source").text}, "lsn").bytes;
  int64_t lsn = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), lsn).ec == std::errc();
  return is_number ? std::optional(lsn) : std::nullopt;
}

void JsonChanges::AppendKey(const JsonRow& row) {
  for (uint32_t column = 0; column < columns_.size(); ++column) {
    if (is_key_[column]) {
      AppendValue(row, column);
    } else {
      columns_[column].builder().AppendNull();
    }
  }
}

void JsonChanges::AppendAfter() {
  unavailable_.clear();
  for (uint32_t column = 0; column < columns_.size(); ++column) AppendValue(after_, column);
}

void JsonChanges::AppendValue(const JsonRow& row, uint32_t column) {
  const JsonValue& value = row.value(column);
  const MessageField& field = fields_[column];
  ChangeColumn& out = columns_[column];
  try {
    if (field.not_null && value.kind == JsonValue::Kind::kNull)
      ThrowMisfit("the column is NOT NULL");
    if (!out.IsUnavailable(value, row.schema(column))) return out.Append(value, row.schema(column));
    if (is_key_[column]) ThrowMisfit("a key cannot be left out");
    unavailable_.push_back(column);
  } catch (const SqlError& error) {
    const std::string_view shown = value.text.empty() ? "null" : value.text;
    fault_.AddMisfit(column, field.name, shown, field.type, error.message());
  }
  out.builder().AppendNull();
}

void JsonChanges::NoteUpsert(bool replaces_key) {
  changes_.AddUpsert(replaces_key);
  for (const uint32_t column : unavailable_) changes_.Keep(column);
}

DebeziumOutcome JsonChanges::Added(uint32_t rows) const {
  return {.rows = rows, .fault = fault_.misfit_columns.empty() ? nullptr : &fault_};
}

size_t JsonChanges::bytes() {
  size_t total = changes_.bytes() + changes_.size() * row_bytes_;
  for (ChangeColumn& column : columns_) total += column.builder().arena().bytes();
  return total;
}

Upserts JsonChanges::Finish() {
  std::vector<Column> columns;
  columns.reserve(columns_.size());
  for (ChangeColumn& column : columns_) {
    ColumnBuilder& builder = column.builder();
    columns.push_back(builder.Finish());
    builder = ColumnBuilder(builder.type(), changes_.size());  // The next is likely to be as long.
  }
  return changes_.Finish(std::move(columns));
}

}  // namespace freshet
