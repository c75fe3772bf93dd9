#include "wire/avro/avro_attributes.h"

#include <fmt/core.h>

#include <charconv>
#include <span>

#include "sql/types/byte_strings.h"
#include "sql/types/sql_error.h"
#include "wire/formats/json_token.h"

namespace freshet {
namespace {

struct Annotation {
  std::string_view name;
  AvroKind kind;
  AvroMeaning meaning;
  int64_t tick_nanos = 0;
};

constexpr int64_t kMilliTick = 1'000'000;
constexpr int64_t kMicroTick = 1'000;
constexpr int64_t kNanoTick = 1;
constexpr size_t kDurationBytes = 12;

constexpr Annotation kLogicalTypes[] = {
    {"decimal", AvroKind::kBytes, AvroMeaning::kDecimal},
    {"decimal", AvroKind::kFixed, AvroMeaning::kDecimal},
    {"big-decimal", AvroKind::kBytes, AvroMeaning::kBigDecimal},
    {"uuid", AvroKind::kString, AvroMeaning::kUuid},
    {"uuid", AvroKind::kFixed, AvroMeaning::kUuid},
    {"date", AvroKind::kInt, AvroMeaning::kDate},
    {"time-millis", AvroKind::kInt, AvroMeaning::kTime, kMilliTick},
    {"time-micros", AvroKind::kLong, AvroMeaning::kTime, kMicroTick},
    {"timestamp-millis", AvroKind::kLong, AvroMeaning::kInstant, kMilliTick},
    {"timestamp-micros", AvroKind::kLong, AvroMeaning::kInstant, kMicroTick},
    {"timestamp-nanos", AvroKind::kLong, AvroMeaning::kInstant, kNanoTick},
    {"local-timestamp-millis", AvroKind::kLong, AvroMeaning::kLocalTimestamp, kMilliTick},
    {"local-timestamp-micros", AvroKind::kLong, AvroMeaning::kLocalTimestamp, kMicroTick},
    {"local-timestamp-nanos", AvroKind::kLong, AvroMeaning::kLocalTimestamp, kNanoTick},
    {"duration", AvroKind::kFixed, AvroMeaning::kDuration},
};

constexpr Annotation kConnectNames[] = {
    {"org.apache.kafka.connect.data.Decimal", AvroKind::kBytes, AvroMeaning::kDecimal},
    {"org.apache.kafka.connect.data.Date", AvroKind::kInt, AvroMeaning::kDate},
    {"org.apache.kafka.connect.data.Time", AvroKind::kInt, AvroMeaning::kTime, kMilliTick},
    {"org.apache.kafka.connect.data.Timestamp", AvroKind::kLong, AvroMeaning::kInstant, kMilliTick},
    {"io.debezium.time.Date", AvroKind::kInt, AvroMeaning::kDate},
    {"io.debezium.time.Time", AvroKind::kInt, AvroMeaning::kTime, kMilliTick},
    {"io.debezium.time.MicroTime", AvroKind::kLong, AvroMeaning::kTime, kMicroTick},
    {"io.debezium.time.NanoTime", AvroKind::kLong, AvroMeaning::kTime, kNanoTick},
    {"io.debezium.time.Timestamp", AvroKind::kLong, AvroMeaning::kLocalTimestamp, kMilliTick},
    {"io.debezium.time.MicroTimestamp", AvroKind::kLong, AvroMeaning::kLocalTimestamp, kMicroTick},
    {"io.debezium.time.NanoTimestamp", AvroKind::kLong, AvroMeaning::kLocalTimestamp, kNanoTick},
    {"io.debezium.time.ZonedTimestamp", AvroKind::kString, AvroMeaning::kInstantText},
    {"io.debezium.time.Interval", AvroKind::kString, AvroMeaning::kIntervalText},
    {"io.debezium.time.MicroDuration", AvroKind::kLong, AvroMeaning::kElapsed, kMicroTick},
    {"io.debezium.time.NanoDuration", AvroKind::kLong, AvroMeaning::kElapsed, kNanoTick},
    {"io.debezium.data.Json", AvroKind::kString, AvroMeaning::kJson},
    {"io.debezium.data.Uuid", AvroKind::kString, AvroMeaning::kUuid},
    {"io.debezium.data.VariableScaleDecimal", AvroKind::kRecord, AvroMeaning::kVariableDecimal},
};

bool ReadLogicalDecimal(const AvroAttributes& attributes, AvroNode& node) {
  const int32_t precision = attributes.Integer("precision").value_or(0);
  const int32_t scale = attributes.Find("scale") ? attributes.Integer("scale").value_or(-1) : 0;
  if (precision < 1 || scale < 0 || scale > precision) return false;
  node.precision = precision;
  node.scale = scale;
  return true;
}

bool ReadConnectDecimal(const AvroAttributes& attributes, AvroNode& node) {
  const std::optional<Json> parameters = attributes.Find("connect.parameters");
  if (!parameters || parameters->kind() != JsonKind::kObject) return false;
  const std::optional<int32_t> scale = AvroAttributes(*parameters).Integer("scale");
  node.scale = scale.value_or(0);
  return scale.has_value();
}

bool CanMean(const AvroNode& node, AvroMeaning meaning) {
  switch (meaning) {
    case AvroMeaning::kUuid:
      return node.kind == AvroKind::kString || node.size == kUuidBytes;
    case AvroMeaning::kDuration:
      return node.size == kDurationBytes;
    case AvroMeaning::kVariableDecimal:
      return node.fields.size() == 2 && node.fields[0].node->kind == AvroKind::kInt &&
             node.fields[1].node->kind == AvroKind::kBytes;
    default:
      return true;
  }
}

bool ApplyAnnotation(std::span<const Annotation> known, std::string_view name,
                     bool (*read_decimal)(const AvroAttributes&, AvroNode&),
                     const AvroAttributes& attributes, AvroNode& node) {
  for (const Annotation& annotation : known) {
    if (annotation.name != name || annotation.kind != node.kind) continue;
    if (!CanMean(node, annotation.meaning)) return false;
    if (annotation.meaning == AvroMeaning::kDecimal && !read_decimal(attributes, node))
      return false;
    node.meaning = annotation.meaning;
    node.tick_nanos = annotation.tick_nanos;
    return true;
  }
  return false;
}

}  // namespace

void ThrowBadAvroSchema(std::string_view cause) {
  throw SqlError(SqlState::kInvalidParameterValue, fmt::format("invalid Avro schema: {}", cause));
}

std::string UnquoteAvroString(Json string) {
  const std::string_view quoted = string.trimmed().bytes;
  std::string text;
  if (!AppendUnescaped(quoted.substr(1, quoted.size() - 2), text))
    ThrowBadAvroSchema("a string holds half of a surrogate pair");
  return text;
}

AvroAttributes::AvroAttributes(Json object) {
  for (JsonCursor cursor(object); cursor.Next();)
    members_.emplace_back(UnquoteAvroString(cursor.key()), cursor.value());
}

std::optional<Json> AvroAttributes::Find(std::string_view name) const {
  std::optional<Json> last;
  for (const auto& [key, value] : members_) {
    if (key == name) last = value;
  }
  return last;
}

std::optional<std::string> AvroAttributes::Text(std::string_view name) const {
  const std::optional<Json> value = Find(name);
  if (!value || value->kind() != JsonKind::kString) return std::nullopt;
  return UnquoteAvroString(*value);
}

std::optional<int32_t> AvroAttributes::Integer(std::string_view name) const {
  const std::optional<Json> value = Find(name);
  if (!value) return std::nullopt;
  const std::string text = Text(name).value_or(std::string(value->bytes));
  const char* end = text.data() + text.size();
  int32_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

void AnnotateAvroNode(const AvroAttributes& attributes, AvroNode& node) {
  const std::string logical_type = attributes.Text("logicalType").value_or("");
  const std::string connect_name = attributes.Text("connect.name").value_or(node.name);
  const std::string connect_type = attributes.Text("connect.type").value_or("");
  node.is_debezium = connect_name.starts_with("io.debezium.");
  node.is_entry =
      node.fields.size() == 2 && (node.name == "io.confluent.connect.avro.MapEntry" ||
                                  attributes.Text("connect.internal.type") == "MapEntry");
  if (ApplyAnnotation(kLogicalTypes, logical_type, ReadLogicalDecimal, attributes, node)) return;
  if (ApplyAnnotation(kConnectNames, connect_name, ReadConnectDecimal, attributes, node)) return;
  if (node.kind == AvroKind::kInt && (connect_type == "int16" || connect_type == "int8"))
    node.meaning = AvroMeaning::kInt16;
}

}  // namespace freshet
