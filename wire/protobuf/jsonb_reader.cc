#include "wire/protobuf/jsonb_reader.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <utility>

#include "sql/types/utf8.h"

namespace freshet {

Jsonb ProtoJsonbReader::ReadAll(const ProtoField& field, const FieldValues& values, size_t place,
                                Arena& arena) {
  builder_.Clear();
  AddAll(field, values, place, 0);
  return builder_.Finish(arena);
}

Jsonb ProtoJsonbReader::ReadOne(const ProtoField& field, WireValue value, Arena& arena) {
  builder_.Clear();
  AddOne(field, value, 0);
  return builder_.Finish(arena);
}

void ProtoJsonbReader::AddAll(const ProtoField& field, const FieldValues& values, size_t place,
                              int depth) {
  if (field.is_map()) {
    builder_.BeginObject();
    values.ForEach(place, [&](WireValue entry) { AddEntry(*field.message, entry.bytes(), depth); });
    builder_.EndObject();
    return;
  }
  builder_.BeginArray();
  values.ForEach(place, [&](WireValue element) { AddOne(field, element, depth); });
  builder_.EndArray();
}

void ProtoJsonbReader::AddOne(const ProtoField& field, WireValue value, int depth) {
  if (!HoldsScalars(field)) return AddMessage(*field.message, value.bytes(), depth);
  AddScalar(scalars_.Read(field, value));
}

FieldValues& ProtoJsonbReader::ReadLevel(const ProtoMessage& type, std::string_view message,
                                         int depth) {
  if (depth >= kMaxProtobufDepth)
    ThrowMalformed(fmt::format("messages are nested more than {} deep", kMaxProtobufDepth));
  if (std::cmp_equal(depth, levels_.size())) levels_.emplace_back();
  levels_[depth].Read(type, message);
  return levels_[depth];
}

void ProtoJsonbReader::AddMessage(const ProtoMessage& type, std::string_view message, int depth) {
  FieldValues& values = ReadLevel(type, message, depth);
  if (type.meaning == ProtoMeaning::kValue) return AddDynamicValue(type, values, depth + 1);
  if (MeansJson(type.meaning)) return AddAll(type.fields[0], values, 0, depth + 1);
  AddObject(type, values, depth + 1);
}

void ProtoJsonbReader::AddObject(const ProtoMessage& type, FieldValues& values, int depth) {
  builder_.BeginObject();
  for (size_t place = 0; place < type.fields.size(); ++place) {
    const ProtoField& field = type.fields[place];
    if (field.has_presence && !values.Has(place)) continue;
    builder_.AddKey(field.name);
    if (field.repeated) {
      AddAll(field, values, place, depth);
    } else {
      AddOne(field, values.Single(place), depth);
    }
  }
  builder_.EndObject();
}

void ProtoJsonbReader::AddDynamicValue(const ProtoMessage& type, FieldValues& values, int depth) {
  for (size_t place = kNumberValueField; place < type.fields.size(); ++place) {
    if (values.Has(place)) return AddOne(type.fields[place], values.Single(place), depth);
  }
  builder_.AddNull();
}

void ProtoJsonbReader::AddEntry(const ProtoMessage& type, std::string_view entry, int depth) {
  FieldValues& values = ReadLevel(type, entry, depth);
  const std::string_view key =
      ScalarToText(scalars_.Read(type.fields[0], values.Last(0)), scratch_);
  CheckValidText(key);
  builder_.AddKey(key);
  AddOne(type.fields[1], values.Single(1), depth + 1);
}

void ProtoJsonbReader::AddScalar(const ProtoScalar& value) {
  switch (value.kind) {
    case ProtoScalar::Kind::kBool:
      return builder_.AddBool(value.integer != 0);
    case ProtoScalar::Kind::kBytes:
      absl::Base64Escape({value.bytes.data(), value.bytes.size()}, &scratch_);
      return builder_.AddString(scratch_);
    case ProtoScalar::Kind::kText:
      CheckValidText(value.bytes);
      return builder_.AddString(value.bytes);
    case ProtoScalar::Kind::kEnum:
      if (!value.bytes.empty()) break;
      [[fallthrough]];
    case ProtoScalar::Kind::kInteger:
    case ProtoScalar::Kind::kFloat32:
    case ProtoScalar::Kind::kFloat64:
    case ProtoScalar::Kind::kDecimal: {
      Arena arena;
      const Numeric number = ScalarToNumeric(value, arena);
      if (number.is_finite()) return builder_.AddNumber(number);
      break;
    }
    default:
      break;
  }
  builder_.AddString(ScalarToText(value, scratch_));
}

}  // namespace freshet
