#include "wire/ksql/json_values.h"

#include <charconv>
#include <optional>

#include "sql/types/java_text.h"
#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "sql/types/scalar_text.h"
#include "wire/formats/field_names.h"
#include "wire/formats/java_json.h"
#include "wire/formats/java_values.h"
#include "wire/formats/json_nested.h"
#include "wire/ksql/scalars.h"

namespace freshet {
namespace {

using ValueKind = JsonValue::Kind;

void AppendStringContent(const JsonValue& string, std::string& out) {
  const size_t start = out.size();
  if (!AppendUnescaped(string.unquoted(), out)) ThrowMisfit("it holds half of a surrogate pair");
  if (out.find('\0', start) != std::string::npos) ThrowMisfit("text cannot hold \\u0000");
}

// As a BigDecimal prints it, which keeps the digits that were written: 1.50, and 1.0E+7 for 1.0e7.
void AppendNumberAsRead(std::string_view number, std::string& out) {
  const size_t mark = number.find_first_of("eE");
  Arena arena;
  Numeric digits = ParseNumeric(number.substr(0, mark), arena);
  if (mark != std::string_view::npos) digits.scale -= ParseInt16(number.substr(mark + 1));
  AppendJavaDecimal(digits, out);
}

void AppendJsonAsRead(Json value, std::string& out) {
  const JsonKind kind = value.kind();
  if (kind == JsonKind::kNumber) return AppendNumberAsRead(value.bytes, out);
  if (kind != JsonKind::kArray && kind != JsonKind::kObject) return AppendCompactJson(value, out);
  out += kind == JsonKind::kObject ? '{' : '[';
  const size_t start = out.size();
  for (JsonCursor cursor(value); cursor.Next();) {
    if (out.size() > start) out += ',';
    if (kind == JsonKind::kObject) {
      AppendCompactJson(cursor.key(), out);
      out += ':';
    }
    AppendJsonAsRead(cursor.value(), out);
  }
  out += kind == JsonKind::kObject ? '}' : ']';
}

// Any value as a STRING. An object is its JSON, but an array is as Java prints a list: [a, 1].
void AppendValueAsString(const JsonValue& value, std::string& out) {
  if (value.is_string()) return AppendStringContent(value, out);
  if (!value.text.starts_with('[')) return AppendJsonAsRead({value.text}, out);
  std::string_view separator;
  out += '[';
  for (JsonCursor cursor({value.text}); cursor.Next(); separator = ", ") {
    out += separator;
    AppendValueAsString(ScanValid(cursor.value()), out);
  }
  out += ']';
}

int64_t WithoutFraction(const JsonValue& number) {
  if (number.kind == ValueKind::kInteger) return number.integer;
  Arena arena;
  const std::optional<int64_t> whole =
      NumericToInt64(Truncate(ParseNumeric(number.text, arena), 0, arena));
  if (!whole) ThrowMisfit("it is out of range");
  return *whole;
}

void AppendKsqlJsonParts(Type type, CellList parts, std::string& out) {
  out += type.id == TypeId::kArray ? '[' : '{';
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += ',';
    if (type.id != TypeId::kArray) {
      const bool is_map = type.id == TypeId::kMap;
      AppendJavaJsonString(is_map ? parts[i++].value_or("") : RecordFields(type)[i].name, out);
      out += ':';
    }
    AppendKsqlJson(PartType(type, i % PartTypeCount(type)), parts[i], out);
  }
  out += type.id == TypeId::kArray ? ']' : '}';
}

}  // namespace

void MemberChoice::AddField(const std::string& name) {
  fields_.emplace(name, static_cast<uint32_t>(choices_.size()));
  choices_.emplace_back();
}

void MemberChoice::StartObject() { choices_.assign(choices_.size(), {}); }

void MemberChoice::Offer(const JsonValue& name, uint32_t member) {
  name_.clear();
  if (!AppendUnescaped(name.unquoted(), name_)) return;
  if (const auto field = fields_.find(name_); field != fields_.end())
    choices_[field->second] = {member, /*is_exact=*/true};
  upper_name_.clear();
  AppendUpperCaseName(name_, upper_name_);
  if (upper_name_ == name_) return;
  const auto field = fields_.find(upper_name_);
  if (field != fields_.end() && !choices_[field->second].is_exact)
    choices_[field->second].member = member;
}

KsqlJsonReader::KsqlJsonReader(Type type) : id_(type.id) {
  if (!IsNested(type.id)) return;
  for (size_t i = 0; i < PartTypeCount(type); ++i) {
    parts_.emplace_back(PartType(type, i));
    part_values_.emplace_back(PartType(type, i));
    if (type.id == TypeId::kRecord) choice_.AddField(RecordFields(type)[i].name);
  }
}

void KsqlJsonReader::Convert(const JsonValue& value, ColumnBuilder& out) {
  const Type type = out.type();
  if (value.kind == ValueKind::kNull) return out.AppendNull();
  if (IsNested(type.id)) return out.Append(ConvertNested({value.text}, type, out.arena()));
  if (type.id == TypeId::kBool) {
    if (value.kind != ValueKind::kBoolean) ThrowMisfit("it is neither true nor false");
    return out.Append(value.text.front() == 't');
  }
  if (!IsCharacterType(type.id)) {
    if (value.is_number()) return ConvertNumber(value, out);
    if (!value.is_string()) ThrowMisfit("it is neither a number nor a string");
  }
  if (value.kind == ValueKind::kString) return ParseKsqlScalar(value.unquoted(), out);
  text_.clear();
  AppendValueAsString(value, text_);
  ParseKsqlScalar(text_, out);
}

void KsqlJsonReader::ConvertNumber(const JsonValue& number, ColumnBuilder& out) const {
  const TypeId id = out.type().id;
  if (id == TypeId::kBytea) ThrowMisfit("bytes are written as a string in Base64");
  if (id != TypeId::kFloat64 && id != TypeId::kNumeric)
    return AddKsqlCount(WithoutFraction(number), out);
  // ksqlDB reads a number as a decimal first, so -0.0 is zero.
  double value = 0;
  const char* end = number.text.data() + number.text.size();
  if (id == TypeId::kFloat64 && std::from_chars(number.text.data(), end, value).ec == std::errc())
    return out.Append(value == 0 ? 0.0 : value);
  ParseKsqlScalar(number.text, out);
}

std::string_view KsqlJsonReader::ConvertNested(Json value, Type type, Arena& arena) {
  cells_.Clear();
  const bool is_array = value.kind() == JsonKind::kArray;
  if (type.id == TypeId::kArray) {
    if (!is_array) ThrowMisfit("it is not an array");
    for (JsonCursor cursor(value); cursor.Next();) AddPart(0, cursor.value());
    return MakeArray(cells_, arena).bytes;
  }
  if (value.kind() != JsonKind::kObject && !(is_array && type.id == TypeId::kMap))
    ThrowMisfit("it is not an object");
  if (type.id == TypeId::kRecord) {
    AddFields(value);
    return cells_.Finish(arena);
  }
  for (JsonCursor cursor(value); cursor.Next();) {
    if (is_array) {
      AddEntry(cursor.value());
    } else {
      AddPart(0, cursor.key());
      AddPart(1, cursor.value());
    }
  }
  return MakeMap(cells_, MapKeyType(type), arena).bytes;
}

void KsqlJsonReader::AddFields(Json object) {
  choice_.StartObject();
  members_.clear();
  for (JsonCursor cursor(object); cursor.Next();) {
    choice_.Offer(ScanValid(cursor.key()), static_cast<uint32_t>(members_.size()));
    members_.push_back(cursor.value());
  }
  for (size_t field = 0; field < parts_.size(); ++field) {
    const uint32_t member = choice_.member_of(field);
    AddPart(field, member == MemberChoice::kNone ? Json{} : members_[member]);
  }
}

// Kafka Connect writes a map whose keys may be null as [{"key": k, "value": v}, ...].
void KsqlJsonReader::AddEntry(Json entry) {
  if (entry.kind() != JsonKind::kObject) ThrowMisfit("it is not an object");
  Json key;
  Json value;
  for (JsonCursor cursor(entry); cursor.Next();) {
    if (cursor.key().bytes == R"("key")") key = cursor.value();
    if (cursor.key().bytes == R"("value")") value = cursor.value();
  }
  AddPart(0, key);
  AddPart(1, value);
}

void KsqlJsonReader::AddPart(size_t kind, Json value) {
  const JsonValue scanned = ScanValid(value);
  if (scanned.kind == ValueKind::kNull) return cells_.AddNull();
  ColumnBuilder& builder = part_values_[kind];
  EmptyPartBuilder(builder);
  parts_[kind].Append(scanned, builder);
  AddOnlyRow(builder, cells_);
}

void AppendKsqlJson(Type type, Cell value, std::string& out) {
  if (!value) {
    out += "null";
    return;
  }
  if (IsCharacterType(type.id)) return AppendJavaJsonString(*value, out);
  if (IsNested(type.id)) return AppendKsqlJsonParts(type, PartsOf(type, *value), out);
  const size_t start = out.size();
  AppendKsqlScalar(type, *value, out);
  // JSON has no NaN or infinity, so those are strings.
  if (type.id == TypeId::kBytea || (type.id != TypeId::kBool && !IsJsonDigit(out.back()))) {
    out.insert(start, 1, '"');
    out += '"';
  }
}

}  // namespace freshet
