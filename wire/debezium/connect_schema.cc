#include "wire/debezium/connect_schema.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "sql/types/sql_error.h"
#include "sql/types/type.h"
#include "wire/formats/json_lookup.h"

namespace freshet {
namespace {

struct NamedKind {
  using enum ConnectSchema::Kind;

  std::string_view name;
  ConnectSchema::Kind kind;
  std::optional<TickUnit> unit;
};

constexpr NamedKind kLiteralKinds[] = {
    {"boolean", NamedKind::kBoolean}, {"int8", NamedKind::kInt16},
    {"int16", NamedKind::kInt16},     {"int32", NamedKind::kInt32},
    {"int64", NamedKind::kInt64},     {"float", NamedKind::kFloat32},
    {"float32", NamedKind::kFloat32}, {"double", NamedKind::kFloat64},
    {"float64", NamedKind::kFloat64}, {"string", NamedKind::kString},
    {"bytes", NamedKind::kBytes},     {"array", NamedKind::kArray},
    {"map", NamedKind::kMap},         {"struct", NamedKind::kStruct},
};

constexpr NamedKind kSemanticKinds[] = {
    {"org.apache.kafka.connect.data.Decimal", NamedKind::kDecimal},
    {"org.apache.kafka.connect.data.Date", NamedKind::kDate},
    {"org.apache.kafka.connect.data.Time", NamedKind::kTime, TickUnit::kMillis},
    {"org.apache.kafka.connect.data.Timestamp", NamedKind::kTimestamp, TickUnit::kMillis},
    {"io.debezium.data.VariableScaleDecimal", NamedKind::kVariableDecimal},
    {"io.debezium.data.Uuid", NamedKind::kUuid},
    {"io.debezium.data.Json", NamedKind::kJson},
    {"io.debezium.time.Date", NamedKind::kDate},
    {"io.debezium.time.IsoDate", NamedKind::kDate},
    {"io.debezium.time.Time", NamedKind::kTime, TickUnit::kMillis},
    {"io.debezium.time.MicroTime", NamedKind::kTime, TickUnit::kMicros},
    {"io.debezium.time.NanoTime", NamedKind::kTime, TickUnit::kNanos},
    {"io.debezium.time.IsoTime", NamedKind::kTime},
    {"io.debezium.time.Timestamp", NamedKind::kTimestamp, TickUnit::kMillis},
    {"io.debezium.time.MicroTimestamp", NamedKind::kTimestamp, TickUnit::kMicros},
    {"io.debezium.time.NanoTimestamp", NamedKind::kTimestamp, TickUnit::kNanos},
    {"io.debezium.time.IsoTimestamp", NamedKind::kTimestamp},
    {"io.debezium.time.ZonedTimestamp", NamedKind::kZonedTimestamp},
    {"io.debezium.time.MicroDuration", NamedKind::kInterval, TickUnit::kMicros},
    {"io.debezium.time.NanoDuration", NamedKind::kInterval, TickUnit::kNanos},
    {"io.debezium.time.Interval", NamedKind::kInterval},
};

const NamedKind* FindKind(std::span<const NamedKind> kinds, Json name) {
  const auto found = std::ranges::find(kinds, StringOf(name), &NamedKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

SqlError MalformedSchema(std::string_view why) {
  return {SqlState::kDataException, fmt::format("the message's schema {}", why)};
}

ConnectSchema ParseSchemaAt(Json json, int depth) {
  if (depth > kMaxTypeDepth) throw MalformedSchema("is nested too deeply");
  const NamedKind* named = FindKind(kSemanticKinds, MemberOf(json, "name"));
  if (named == nullptr) named = FindKind(kLiteralKinds, MemberOf(json, "type"));
  if (named == nullptr) throw MalformedSchema("has a type that is not Kafka Connect's");

  ConnectSchema schema{
      .kind = named->kind, .name = StringOf(MemberOf(json, "field")), .unit = named->unit};
  if (schema.kind == NamedKind::kDecimal) {
    const std::optional<int32_t> scale = Int32Of(MemberOf(MemberOf(json, "parameters"), "scale"));
    if (!scale) throw MalformedSchema("has a decimal without a scale");
    schema.scale = *scale;
  } else if (schema.kind == NamedKind::kArray) {
    schema.parts.push_back(ParseSchemaAt(MemberOf(json, "items"), depth + 1));
  } else if (schema.kind == NamedKind::kStruct) {
    for (const Json field : ItemsOf(MemberOf(json, "fields")))
      schema.parts.push_back(ParseSchemaAt(field, depth + 1));
  }
  return schema;
}

}  // namespace

ConnectSchema ConnectSchema::Parse(Json json) { return ParseSchemaAt(json, 0); }

const ConnectSchema& ConnectSchema::Unknown() {
  static const ConnectSchema unknown;
  return unknown;
}

const ConnectSchema& ConnectSchema::Field(std::string_view wanted) const {
  const auto found = std::ranges::find(parts, wanted, &ConnectSchema::name);
  return found == parts.end() ? Unknown() : *found;
}

}  // namespace freshet
