#include "wire/formats/json_encoder.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>

#include "sql/types/datetime_text.h"
#include "sql/types/json.h"
#include "sql/types/jsonb.h"
#include "sql/types/nested.h"
#include "sql/types/session_zone.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/formats/java_json.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_token.h"

namespace freshet {
namespace {

void CheckJsonKeys(Type type, const std::string& column) {
  if (!IsNested(type.id)) return;
  for (size_t i = 0; i < PartTypeCount(type); ++i) CheckJsonKeys(PartType(type, i), column);
  if (type.id != TypeId::kMap) return;
  const TypeId key = MapKeyType(type).id;
  if (!IsNested(key) && key != TypeId::kJsonb) return;
  throw SqlError(
      SqlState::kFeatureNotSupported,
      fmt::format("cannot write column \"{}\" as JSON: it has a map with keys of type {}", column,
                  TypeName(MapKeyType(type))));
}

// From PostgreSQL's form in UTC to RFC 3339's, which every reader of JSON knows.
void RespellTimestamp(std::string& text) {
  const size_t space = text.find(' ');
  if (space == std::string::npos) return;
  text[space] = 'T';
  if (const size_t zone = text.find("+00"); zone != std::string::npos) text.replace(zone, 3, "Z");
}

void AppendJsonInteger(int64_t value, std::string& out) {
  std::array<char, sizeof "-9223372036854775808"> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  out.append(digits.data(), end - digits.data());
}

// Empty if it may be anything. NaN and the infinities are strings, and are left out of account.
std::string_view JsonTypeName(TypeId id, const JsonStyle& style) {
  if (id == TypeId::kBool) return "boolean";
  if (id == TypeId::kInt16 || id == TypeId::kInt32 || id == TypeId::kInt64) return "integer";
  if (id >= TypeId::kInt16 && id <= TypeId::kNumeric) return "number";
  if (id == TypeId::kTimestampTz && style.instants >= JsonStyle::Instants::kMillis)
    return "integer";
  if (id == TypeId::kJson || id == TypeId::kJsonb) return style.quotes_json ? "string" : "";
  if (id == TypeId::kArray) return "array";
  return IsNested(id) ? "object" : "string";
}

}  // namespace

std::string JsonSchemaOf(std::span<const MessageField> fields, std::string_view title,
                         const JsonStyle& style) {
  std::string text = R"({"title":)";
  AppendJsonString(title, text);
  text += R"(,"type":"object","additionalProperties":false,"properties":{)";
  for (const MessageField& field : fields) {
    if (&field != fields.data()) text += ',';
    AppendJsonString(field.name, text);
    const std::string_view type = JsonTypeName(field.type.id, style);
    text += type.empty() ? ":{}" : fmt::format(R"(:{{"type":["{}","null"]}})", type);
  }
  return text + "}}";
}

JsonEncoder::JsonEncoder(std::span<const MessageField> fields, const JsonStyle& style)
    : style_(style), omits_nulls_(style.java && style.java->omits_nulls) {
  prefixes_.reserve(fields.size());
  for (const MessageField& field : fields) {
    CheckJsonKeys(field.type, field.name);
    std::string prefix = ",";
    WriteString(field.name, prefix);
    prefix += ':';
    prefixes_.push_back(std::move(prefix));
  }
}

void JsonEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  const ZoneScope utc;
  const size_t start = out.size();
  for (size_t i = 0; i < prefixes_.size(); ++i) {
    if (omits_nulls_ && rows.columns[i].IsNull(row)) continue;
    out += prefixes_[i];
    WriteColumn(rows.columns[i], row, out);
  }
  if (out.size() == start) out += ',';
  out[start] = '{';  // In place of the first comma.
  out += '}';
}

// The commonest types go straight from their column to `out`.
void JsonEncoder::WriteColumn(const Column& column, size_t row, std::string& out) {
  if (column.IsNull(row)) return Write(column.type(), std::nullopt, out);
  switch (column.type().id) {
    case TypeId::kInt32:
      return AppendJsonInteger(column.values<int32_t>()[row], out);
    case TypeId::kInt64:
      return AppendJsonInteger(column.values<int64_t>()[row], out);
    case TypeId::kText:
      return WriteString(column.values<std::string_view>()[row], out);
    default:
      return Write(column.type(), CellAt(column, row, cell_), out);
  }
}

void JsonEncoder::Write(Type type, Cell value, std::string& out) {
  if (!value) {
    out += "null";
    return;
  }
  if (style_.java && !IsNested(type.id)) return WriteAsJava(type, *value, /*is_key=*/false, out);
  switch (type.id) {
    case TypeId::kText:
    case TypeId::kVarchar:
      return AppendJsonString(*value, out);
    case TypeId::kJson:
      if (style_.quotes_json) return AppendJsonString(*value, out);
      out += *value;
      return;
    case TypeId::kJsonb:
      if (style_.quotes_json) return WriteScalar(type, *value, /*is_key=*/false, out);
      return AppendJsonb({*value}, out);
    case TypeId::kTimestampTz:
      return WriteInstant(*value, out);
    case TypeId::kArray:
      return WriteArray(ElementType(type), {*value}, 0, 0, out);
    case TypeId::kRecord:
    case TypeId::kMap:
      return WriteMembers(type, *value, out);
    default:
      return WriteScalar(type, *value, /*is_key=*/false, out);
  }
}

void JsonEncoder::WriteScalar(Type type, std::string_view value, bool is_key, std::string& out) {
  if (style_.java) return WriteAsJava(type, value, is_key, out);
  text_.clear();
  if (type.id == TypeId::kBool) {
    text_ = FromCell<bool>(value) ? "true" : "false";
  } else if (type.id == TypeId::kBytea) {
    absl::Base64Escape({value.data(), value.size()}, &text_);
  } else {
    AppendCellText(type, value, text_);
  }
  if (type.id == TypeId::kTimestamp || type.id == TypeId::kTimestampTz) RespellTimestamp(text_);

  // JSON has no NaN or infinity, so those are strings.
  const bool is_number =
      type.id >= TypeId::kInt16 && type.id <= TypeId::kNumeric && IsJsonDigit(text_.back());
  if (is_key || (!is_number && type.id != TypeId::kBool)) return AppendJsonString(text_, out);
  out += text_;
}

void JsonEncoder::WriteAsJava(Type type, std::string_view value, bool is_key, std::string& out) {
  if (IsCharacterType(type.id)) return AppendJavaJsonString(value, out);
  text_.clear();
  const bool is_bare = AppendJavaValue(type, value, *style_.java, text_) &&
                       (type.id == TypeId::kBool || IsJsonDigit(text_.back()));
  if (is_key || !is_bare) return AppendJavaJsonString(text_, out);
  out += text_;
}

void JsonEncoder::WriteString(std::string_view text, std::string& out) const {
  if (style_.java) return AppendJavaJsonString(text, out);
  AppendJsonString(text, out);
}

void JsonEncoder::WriteInstant(std::string_view value, std::string& out) {
  using enum JsonStyle::Instants;
  const auto time = FromCell<Timestamp>(value);
  int64_t micros = 0;
  if (style_.instants == kText || !IsFinite(time) ||
      __builtin_sub_overflow(time.micros, kUnixEpochMicros, &micros))
    return WriteScalar(TypeId::kTimestampTz, value, /*is_key=*/false, out);
  if (style_.instants == kMicros) return AppendJsonInteger(micros, out);
  if (style_.instants == kMillis)
    return AppendJsonInteger(micros / 1000 - (micros % 1000 < 0 ? 1 : 0), out);
  out += '"';
  AppendTimestamp(time, out);
  out += '"';
}

// `position` counts the subarrays of this level that come before.
void JsonEncoder::WriteArray(Type element, Array array, size_t level, size_t position,
                             std::string& out) {
  const size_t length = array.rank() == 0 ? 0 : array.dimension(level).length;
  out += '[';
  for (size_t i = 0; i < length; ++i) {
    if (i > 0) out += ',';
    if (level + 1 < array.rank()) {
      WriteArray(element, array, level + 1, position * length + i, out);
    } else {
      Write(element, array.elements()[position * length + i], out);
    }
  }
  out += ']';
}

void JsonEncoder::WriteMembers(Type type, std::string_view value, std::string& out) {
  const CellList parts(value);
  out += '{';
  const size_t start = out.size();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (omits_nulls_ && type.id == TypeId::kRecord && !parts[i]) continue;
    if (out.size() > start) out += ',';
    if (type.id == TypeId::kMap) {
      WriteScalar(MapKeyType(type), parts[i++].value_or(""), /*is_key=*/true, out);
    } else {
      WriteString(RecordFields(type)[i].name, out);
    }
    out += ':';
    Write(PartType(type, i % PartTypeCount(type)), parts[i], out);
  }
  out += '}';
}

}  // namespace freshet
