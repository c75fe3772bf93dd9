#include "server/messages/key_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "sql/types/binary_format.h"
#include "sql/types/sql_error.h"
#include "wire/formats/json_token.h"

namespace freshet {
namespace {

std::string_view TrimJsonSpace(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

bool IsIntegerColumn(Type type) {
  return type.id == TypeId::kInt16 || type.id == TypeId::kInt32 || type.id == TypeId::kInt64;
}

// No text starts with these bytes, and all but very large big-endian integers do.
bool StartsAsBinary(std::string_view key) {
  const auto first = static_cast<uint8_t>(key.front());
  return first < '\t' || first >= 0xf8;
}

int64_t BigEndianInteger(std::string_view bytes) {
  if (bytes.size() != sizeof(int16_t) && bytes.size() != sizeof(int32_t) &&
      bytes.size() != sizeof(int64_t))
    throw SqlError(SqlState::kDataException, "a binary integer has 2, 4 or 8 bytes");
  uint64_t bits = static_cast<int8_t>(bytes.front()) < 0 ? ~uint64_t{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(bits);
}

}  // namespace

KeyDecoder::KeyDecoder(const FieldChoice& choice, const MessageOptions& options,
                       const SchemaLookup& lookup)
    : options_(options.key), is_stated_(options.key_is_stated), first_(choice.fields.front()) {
  if (choice.fields.size() == 1) bare_.emplace(first_.type, options_.timestamp_unit);
  if (options_.encoding != MessageEncoding::kText && options_.encoding != MessageEncoding::kBytes) {
    fields_.emplace(choice.fields, choice.wanted, options_, lookup);
  } else if (!bare_) {
    throw SqlError(SqlState::kInvalidTableDefinition,
                   fmt::format("KEY ENCODE {} needs a primary key of one column",
                               EncodeName(options_.encoding)));
  }
}

KeyDecoder::Form KeyDecoder::FormOf(std::string_view key) const {
  const MessageEncoding encoding = options_.encoding;
  if (!bare_) return Form::kFields;
  if (encoding == MessageEncoding::kText) return Form::kText;
  if (encoding == MessageEncoding::kBytes) return Form::kBinary;
  const bool is_json = encoding == MessageEncoding::kJson;
  if (is_stated_ && !is_json) return Form::kFields;

  // This takes in a binary bigint, which cannot be told from a frame and what follows it.
  if (options_.is_registered && TakeSchemaId(key) && !is_json) return Form::kFields;
  const bool may_be_binary = !is_stated_ && IsIntegerColumn(first_.type) && !key.empty() &&
                             (!options_.is_registered || key.size() < kSchemaFrameBytes);
  if (may_be_binary && StartsAsBinary(key)) return Form::kBinary;
  if (encoding == MessageEncoding::kCsv) return Form::kFields;
  const std::string_view text = TrimJsonSpace(key);
  if (text.starts_with('{')) return Form::kFields;
  return is_json && text.starts_with('"') ? Form::kJsonString : Form::kText;
}

const DecodeFault* KeyDecoder::Read(std::string_view key) {
  if (options_.is_registered && options_.encoding == MessageEncoding::kJson) TakeSchemaId(key);
  const Form form = FormOf(key);
  if (form != Form::kFields) return ReadBare(key, form);
  const DecodeFault* fault = fields_->Add(key);
  if (!IsBroken(fault)) last_ = {field_rows_++, /*is_bare=*/false};
  return fault;
}

const DecodeFault* KeyDecoder::ReadBare(std::string_view key, Form form) {
  last_ = {static_cast<uint32_t>(bare_->builder().size()), /*is_bare=*/true};
  bare_bytes_ += sizeof(std::string_view) + key.size();
  try {
    if (form == Form::kBinary || first_.type.id == TypeId::kBytea) {
      AppendBinary(key);
    } else if (form == Form::kJsonString) {
      AppendJsonString(TrimJsonSpace(key));
    } else if (is_stated_ && options_.encoding == MessageEncoding::kJson && key == "null") {
      throw SqlError(SqlState::kNotNullViolation, "the column is NOT NULL");
    } else {
      bare_->Append(key);
    }
    return nullptr;
  } catch (const SqlError& error) {
    bare_->builder().AppendNull();
    fault_.misfit_columns.clear();
    fault_.AddMisfit(0, first_.name, key, first_.type, error.message());
    return &fault_;
  }
}

void KeyDecoder::AppendJsonString(std::string_view key) {
  if (first_.type.id == TypeId::kJsonb) return bare_->Append(key);
  JsonValue string;
  const char* end = key.data() + key.size();
  unescaped_.clear();
  if (ScanString(key.data(), end, string) != end || !AppendUnescaped(string.unquoted(), unescaped_))
    throw SqlError(SqlState::kDataException, "it is not a valid JSON string");
  bare_->Append(unescaped_);
}

// Kafka's serializers write numbers as PostgreSQL's binary format does, and text as it is.
void KeyDecoder::AppendBinary(std::string_view key) {
  const TypeId id = first_.type.id;
  if (IsIntegerColumn(first_.type)) {
    std::array<char, sizeof "-9223372036854775808"> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), BigEndianInteger(key)).ptr;
    bare_->Append(std::string_view(digits.data(), end));
  } else if (id == TypeId::kBytea || id == TypeId::kFloat32 || id == TypeId::kFloat64) {
    ParseBinary(key, bare_->builder());
  } else {
    bare_->Append(key);
  }
}

size_t KeyDecoder::bytes() const { return bare_bytes_ + (fields_ ? fields_->bytes() : 0); }

Batch KeyDecoder::Finish() {
  Batch keys = fields_ ? fields_->Finish() : Batch();
  if (bare_ && (!fields_ || bare_->builder().size() > 0)) {
    ColumnBuilder both(first_.type);
    if (fields_) both.AppendCopies(keys.columns[0]);
    both.AppendCopies(bare_->builder().Finish());
    keys.weights.assign(both.size(), 1);
    keys.columns = {both.Finish()};
  }
  std::vector<uint32_t> rows;
  rows.reserve(kept_.size());
  for (const Place place : kept_) rows.push_back(place.row + (place.is_bare ? field_rows_ : 0));
  kept_.clear();
  field_rows_ = 0;
  bare_bytes_ = 0;
  return keys.Take(rows);
}

}  // namespace freshet
