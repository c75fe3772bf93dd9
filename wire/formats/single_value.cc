#include "wire/formats/single_value.h"

#include <fmt/core.h>

#include <utility>

#include "sql/types/session_zone.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"

namespace freshet {
namespace {

// A string's view and the row's weight.
constexpr size_t kSingleValueRowBytes = sizeof(std::string_view) + sizeof(int64_t);

const MessageField& OnlyField(std::span<const MessageField> fields, std::string_view encoding) {
  if (fields.size() == 1) return fields.front();
  throw SqlError(
      SqlState::kInvalidTableDefinition,
      fmt::format("ENCODE {} takes exactly one column, not {}", encoding, fields.size()));
}

const MessageField& OnlyBytesField(std::span<const MessageField> fields) {
  const MessageField& field = OnlyField(fields, "BYTES");
  if (field.type.id == TypeId::kBytea) return field;
  throw SqlError(SqlState::kDatatypeMismatch,
                 fmt::format("ENCODE BYTES takes a column of type bytea, and \"{}\" is of type {}",
                             field.name, TypeName(field.type)))
      .WithHint("ENCODE TEXT takes a column of any type.");
}

Batch SingleValueBatch(size_t rows, bool is_wanted, ColumnBuilder& column) {
  Batch batch;
  batch.weights.assign(rows, 1);
  if (is_wanted) batch.columns.push_back(column.Finish());
  return batch;
}

const Column& PresentValue(const Batch& rows, size_t row, const std::string& name) {
  if (!rows.columns.front().IsNull(row)) return rows.columns.front();
  throw SqlError(SqlState::kNullValueNotAllowed,
                 fmt::format("cannot write NULL in column \"{}\" as a whole message", name));
}

}  // namespace

TextDecoder::TextDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                         std::optional<TimestampUnit> unit)
    : field_(OnlyField(fields, "TEXT")), is_wanted_(!wanted.empty()), column_(field_.type, unit) {}

const DecodeFault* TextDecoder::Add(std::string_view message) {
  ++rows_;
  bytes_ += kSingleValueRowBytes;
  if (!is_wanted_) return nullptr;
  bytes_ += message.size();
  try {
    column_.Append(message);
    return nullptr;
  } catch (const SqlError& error) {
    column_.builder().AppendNull();
    fault_.misfit_columns.clear();
    fault_.AddMisfit(0, field_.name, fmt::format("\"{}\"", message), field_.type, error.message());
    return &fault_;
  }
}

size_t TextDecoder::bytes() const { return bytes_; }

Batch TextDecoder::Finish() {
  bytes_ = 0;
  return SingleValueBatch(std::exchange(rows_, 0), is_wanted_, column_.builder());
}

BytesDecoder::BytesDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted)
    : is_wanted_(!wanted.empty()), column_(OnlyBytesField(fields).type) {}

const DecodeFault* BytesDecoder::Add(std::string_view message) {
  ++rows_;
  bytes_ += kSingleValueRowBytes;
  if (!is_wanted_) return nullptr;
  bytes_ += message.size();
  column_.Append(column_.arena().Copy(message));
  return nullptr;
}

size_t BytesDecoder::bytes() const { return bytes_; }

Batch BytesDecoder::Finish() {
  bytes_ = 0;
  return SingleValueBatch(std::exchange(rows_, 0), is_wanted_, column_);
}

TextEncoder::TextEncoder(std::span<const MessageField> fields)
    : name_(OnlyField(fields, "TEXT").name) {}

void TextEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  const ZoneScope utc;
  AppendText(PresentValue(rows, row, name_), row, out);
}

BytesEncoder::BytesEncoder(std::span<const MessageField> fields)
    : name_(OnlyBytesField(fields).name) {}

void BytesEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  out += PresentValue(rows, row, name_).values<std::string_view>()[row];
}

}  // namespace freshet
