#include "wire/protobuf/known_files.h"

#include <fmt/core.h>

namespace freshet {
namespace {

struct KnownFile {
  std::string_view path;
  std::string_view declarations;
};

constexpr KnownFile kKnownFiles[] = {
    // Custom options are dropped unread, so nothing needs what this file declares.
    {"confluent/meta.proto", "package confluent;"},
    {"confluent/type/decimal.proto",
     "package confluent.type;"
     "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
    {"google/type/date.proto",
     "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/dayofweek.proto",
     "package google.type; enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2;"
     "WEDNESDAY = 3; THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }"},
    {"google/type/decimal.proto", "package google.type; message Decimal { string value = 1; }"},
    {"google/type/latlng.proto",
     "package google.type; message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto",
     "package google.type;"
     "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"},
    {"google/type/timeofday.proto",
     "package google.type;"
     "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; "
     "}"},
};

struct KnownType {
  std::string_view name;
  ProtoMeaning meaning;
  std::string_view fields;  // As FieldSignature gives them.
};

constexpr KnownType kKnownTypes[] = {
    {"confluent.type.Decimal", ProtoMeaning::kConfluentDecimal, "1 bytes;2 uint32;3 int32;"},
    {"google.protobuf.BoolValue", ProtoMeaning::kWrapper, "1 bool;"},
    {"google.protobuf.BytesValue", ProtoMeaning::kWrapper, "1 bytes;"},
    {"google.protobuf.DoubleValue", ProtoMeaning::kWrapper, "1 double;"},
    {"google.protobuf.Duration", ProtoMeaning::kDuration, "1 int64;2 int32;"},
    {"google.protobuf.FloatValue", ProtoMeaning::kWrapper, "1 float;"},
    {"google.protobuf.Int32Value", ProtoMeaning::kWrapper, "1 int32;"},
    {"google.protobuf.Int64Value", ProtoMeaning::kWrapper, "1 int64;"},
    {"google.protobuf.ListValue", ProtoMeaning::kListValue, "1 repeated google.protobuf.Value;"},
    {"google.protobuf.StringValue", ProtoMeaning::kWrapper, "1 string;"},
    {"google.protobuf.Struct", ProtoMeaning::kStruct, "1 map string google.protobuf.Value;"},
    {"google.protobuf.Timestamp", ProtoMeaning::kTimestamp, "1 int64;2 int32;"},
    {"google.protobuf.UInt32Value", ProtoMeaning::kWrapper, "1 uint32;"},
    {"google.protobuf.UInt64Value", ProtoMeaning::kWrapper, "1 uint64;"},
    {"google.protobuf.Value", ProtoMeaning::kValue,
     "1 google.protobuf.NullValue;2 double;3 string;4 bool;5 google.protobuf.Struct;"
     "6 google.protobuf.ListValue;"},
    {"google.type.Date", ProtoMeaning::kDate, "1 int32;2 int32;3 int32;"},
    {"google.type.Decimal", ProtoMeaning::kGoogleDecimal, "1 string;"},
    {"google.type.TimeOfDay", ProtoMeaning::kTimeOfDay, "1 int32;2 int32;3 int32;4 int32;"},
};

std::string FieldSignature(const ProtoField& field) {
  if (!field.is_map()) {
    return fmt::format("{} {}{};", field.number, field.repeated ? "repeated " : "",
                       field.type_name());
  }
  const std::vector<ProtoField>& entry = field.message->fields;
  return fmt::format("{} map {} {};", field.number, entry[0].type_name(), entry[1].type_name());
}

}  // namespace

std::optional<std::string> KnownProtoFile(std::string_view path) {
  for (const KnownFile& file : kKnownFiles) {
    if (file.path == path) return fmt::format("syntax = \"proto3\"; {}", file.declarations);
  }
  return std::nullopt;
}

// A reference may declare anything under a well-known name, so the fields must agree too.
ProtoMeaning MeaningOf(const ProtoMessage& message) {
  for (const KnownType& type : kKnownTypes) {
    if (type.name != message.full_name) continue;
    std::string fields;
    for (const ProtoField& field : message.fields) fields += FieldSignature(field);
    if (fields == type.fields) return type.meaning;
  }
  return message.meaning;
}

}  // namespace freshet
