#include "wire/protobuf/jsonb_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "sql/types/byte_strings.h"
#include "wire/formats/decoding.h"
#include "wire/formats/json_column.h"

namespace freshet {
namespace {

void CheckJsonKind(const ProtoField& field, Jsonb value, JsonKind needed) {
  if (value.kind() == needed) return;
  ThrowMisfit(fmt::format("field \"{}\" needs a JSON {}, not {}", field.name, JsonKindName(needed),
                          JsonKindName(value.kind())));
}

const ProtoField& FieldOfKey(const ProtoMessage& type, std::string_view key) {
  auto field = std::ranges::find(type.fields, key, &ProtoField::name);
  if (field == type.fields.end())
    field = std::ranges::find(type.fields, key, &ProtoField::json_name);
  if (field == type.fields.end())
    ThrowMisfit(fmt::format("{} has no field \"{}\"", type.full_name, Excerpt(key, 64)));
  return *field;
}

}  // namespace

void ClaimOneof(const ProtoField& field, std::vector<const ProtoField*>& oneof_members) {
  if (field.oneof < 0) return;
  const ProtoField*& member = oneof_members[field.oneof];
  if (member != nullptr) {
    ThrowMisfit(fmt::format("\"{}\" and \"{}\" are in one oneof, and both have a value",
                            member->name, field.name));
  }
  member = &field;
}

void CheckHoldsNull(const ProtoField& field) {
  if (field.required) ThrowMisfit(fmt::format("it is NULL, and \"{}\" is required", field.name));
  if (!field.has_presence) {
    ThrowMisfit(fmt::format("it is NULL, which \"{}\" cannot tell from {}", field.name,
                            field.repeated ? "having no elements" : "its default"));
  }
}

void ProtoJsonbWriter::WriteField(const ProtoField& field, Jsonb value, int depth,
                                  std::string& out) {
  if (field.is_map()) return WriteEntries(field, value, depth, out);
  if (!field.repeated) return WriteOne(field, value, depth, out);
  CheckJsonKind(field, value, JsonKind::kArray);
  for (size_t i = 0; i < value.size(); ++i) WriteOne(field, value.element(i), depth, out);
}

void ProtoJsonbWriter::WriteOne(const ProtoField& field, Jsonb value, int depth, std::string& out) {
  if (HoldsScalars(field)) return WriteScalar(field, value, out);
  if (depth >= kMaxProtobufDepth)
    ThrowMisfit(fmt::format("messages would be nested more than {} deep", kMaxProtobufDepth));
  const ProtoMessage& type = *field.message;
  const size_t start = BeginNested(field, out);
  if (type.meaning == ProtoMeaning::kValue) {
    WriteDynamicValue(type, value, depth + 1, out);
  } else if (MeansJson(type.meaning)) {
    WriteField(type.fields[0], value, depth + 1, out);
  } else {
    CheckJsonKind(field, value, JsonKind::kObject);
    WriteObject(type, value, depth + 1, out);
  }
  EndNested(field, start, out);
}

void ProtoJsonbWriter::WriteEntries(const ProtoField& field, Jsonb object, int depth,
                                    std::string& out) {
  CheckJsonKind(field, object, JsonKind::kObject);
  const std::vector<ProtoField>& entry = field.message->fields;
  for (size_t i = 0; i < object.size(); ++i) {
    const size_t start = BeginNested(field, out);
    scalars_.Write(entry[0], {.kind = ProtoScalar::Kind::kText, .bytes = object.key(i)}, out);
    WriteOne(entry[1], object.value(i), depth + 1, out);
    EndNested(field, start, out);
  }
}

void ProtoJsonbWriter::WriteObject(const ProtoMessage& type, Jsonb object, int depth,
                                   std::string& out) {
  std::vector<const ProtoField*> oneof_members(type.oneof_count);
  for (size_t i = 0; i < object.size(); ++i) {
    const ProtoField& field = FieldOfKey(type, object.key(i));
    if (object.value(i).kind() == JsonKind::kNull && field.meaning() != ProtoMeaning::kValue) {
      CheckHoldsNull(field);
      continue;
    }
    ClaimOneof(field, oneof_members);
    WriteField(field, object.value(i), depth, out);
  }
  for (const ProtoField& field : type.fields) {
    if (field.required && !object.Find(field.name) && !object.Find(field.json_name))
      CheckHoldsNull(field);
  }
}

void ProtoJsonbWriter::WriteDynamicValue(const ProtoMessage& type, Jsonb value, int depth,
                                         std::string& out) {
  if (value.kind() == JsonKind::kNull)
    return AppendWireField(type.fields[kNullValueField], {}, out);
  // In the order of JsonKind.
  constexpr ProtoValueField kFields[] = {kNullValueField, kStringValueField, kNumberValueField,
                                         kBoolValueField, kListValueField,   kStructValueField};
  WriteOne(type.fields[kFields[static_cast<size_t>(value.kind())]], value, depth, out);
}

void ProtoJsonbWriter::WriteScalar(const ProtoField& field, Jsonb value, std::string& out) {
  using enum ProtoScalar::Kind;
  if (value.kind() == JsonKind::kBool)
    return scalars_.Write(field, {.kind = kBool, .integer = value.boolean() ? 1 : 0}, out);
  if (value.kind() == JsonKind::kNumber)
    return scalars_.Write(field, {.kind = kDecimal, .decimal = value.number()}, out);
  if (value.kind() != JsonKind::kString) {
    ThrowMisfit(
        fmt::format("field \"{}\" cannot hold a JSON {}", field.name, JsonKindName(value.kind())));
  }
  Arena arena;
  std::string_view text = value.string();
  if (ScalarKindOf(field) == kBytes) text = DecodeBase64(text, arena).bytes;
  scalars_.Write(field, {.kind = kText, .bytes = text}, out);
}

}  // namespace freshet
