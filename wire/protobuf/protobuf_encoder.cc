#include "wire/protobuf/protobuf_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/types/map.h"
#include "sql/types/nested.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"
#include "sql/types/text_format.h"
#include "wire/formats/json_column.h"
#include "wire/protobuf/field_matching.h"
#include "wire/protobuf/jsonb_writer.h"
#include "wire/protobuf/protobuf_frame.h"

namespace freshet {
namespace {

// Where a column, or a part of one, is written.
struct ProtoTarget {
  enum class Way : uint8_t {
    kScalar,
    kSqlText,  // Any type, in a string.
    kRecord,
    kJson,
    kArray,  // This and the rest are all the values of a repeated field.
    kMap,
    kJsonOfAll,
  };

  Way way = Way::kScalar;
  const ProtoField* field = nullptr;
  Type type;
  size_t column = 0;               // Its place in the row or record.
  std::vector<ProtoTarget> parts;  // Those of a record go by their fields' numbers.
};

bool HoldsJson(Type type) { return type.id == TypeId::kJson || type.id == TypeId::kJsonb; }

// Whether some values of the type fit a field of that kind.
bool CanWriteScalar(TypeId id, ProtoScalar::Kind kind, bool has_unit) {
  using enum ProtoScalar::Kind;
  const bool is_number = kind >= kInteger && kind <= kDecimal;
  switch (id) {
    case TypeId::kBool:
      return kind == kBool || kind == kInteger;
    case TypeId::kInt16:
    case TypeId::kInt32:
    case TypeId::kInt64:
      return is_number || kind == kBool || (kind == kInstant && has_unit);
    case TypeId::kFloat32:
    case TypeId::kFloat64:
    case TypeId::kNumeric:
      return is_number;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return kind == kInstant || kind == kDate || kind == kText || (kind == kInteger && has_unit);
    case TypeId::kDate:
      return kind == kInstant || kind == kDate;
    case TypeId::kTime:
      return kind == kTime;
    case TypeId::kInterval:
      return kind == kDuration;
    case TypeId::kBytea:
      return kind == kBytes || kind == kText;
    case TypeId::kUuid:
      return kind == kBytes;
    case TypeId::kEnum:
      return kind == kEnum;
    default:
      return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kChar;
  }
}

ProtoScalar ScalarOfCell(Type type, std::string_view cell) {
  using enum ProtoScalar::Kind;
  switch (type.id) {
    case TypeId::kBool:
      return {.kind = kBool, .integer = FromCell<bool>(cell) ? 1 : 0};
    case TypeId::kInt16:
      return {.kind = kInteger, .integer = FromCell<int16_t>(cell)};
    case TypeId::kInt32:
      return {.kind = kInteger, .integer = FromCell<int32_t>(cell)};
    case TypeId::kInt64:
      return {.kind = kInteger, .integer = FromCell<int64_t>(cell)};
    case TypeId::kFloat32:
      return {.kind = kFloat32, .real = FromCell<float>(cell)};
    case TypeId::kFloat64:
      return {.kind = kFloat64, .real = FromCell<double>(cell)};
    case TypeId::kNumeric:
      return {.kind = kDecimal, .decimal = NumericFromCell(cell)};
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return ScalarOfTimestamp(FromCell<Timestamp>(cell));
    case TypeId::kDate:
      return ScalarOfDate(FromCell<Date>(cell));
    case TypeId::kTime:
      return ScalarOfTime(FromCell<Time>(cell));
    case TypeId::kInterval:
      return ScalarOfInterval(FromCell<Interval>(cell));
    case TypeId::kBytea:
    case TypeId::kUuid:
      return {.kind = kBytes, .bytes = cell};
    case TypeId::kEnum:
      return {.kind = kText, .bytes = EnumLabels(type)[FromCell<int32_t>(cell)]};
    default:
      return {.kind = kText, .bytes = cell};
  }
}

std::vector<ProtoTarget> TargetMessage(const ProtoMessage& message,
                                       std::span<const MessageField> columns, bool has_unit);

[[noreturn]] void ThrowCannotWrite(const ProtoField& field, Type type) {
  throw SqlError(
      SqlState::kDatatypeMismatch,
      fmt::format("cannot write type {} to Protobuf field \"{}\" of type {}{}", TypeName(type),
                  field.name, field.repeated ? "repeated " : "", field.type_name()));
}

// For one value of the field, even if it is repeated.
ProtoTarget TargetOne(const ProtoField& field, Type type, bool has_unit) {
  ProtoTarget target = {.field = &field, .type = type};
  if (type.id == TypeId::kRecord && field.message != nullptr) {
    target.way = ProtoTarget::Way::kRecord;
    target.parts = TargetMessage(*field.message, RecordColumns(type), has_unit);
  } else if (HoldsScalars(field) && CanWriteScalar(type.id, ScalarKindOf(field), has_unit)) {
    target.way = ProtoTarget::Way::kScalar;
  } else if (HoldsScalars(field) && ScalarKindOf(field) == ProtoScalar::Kind::kText) {
    target.way = ProtoTarget::Way::kSqlText;
  } else if (HoldsJson(type)) {
    target.way = ProtoTarget::Way::kJson;
  } else {
    ThrowCannotWrite(field, type);
  }
  return target;
}

ProtoTarget TargetField(const ProtoField& field, Type type, bool has_unit) {
  if (!field.repeated) return TargetOne(field, type, has_unit);
  ProtoTarget target = {.way = ProtoTarget::Way::kJsonOfAll, .field = &field, .type = type};
  if (type.id == TypeId::kArray) {
    target.way = ProtoTarget::Way::kArray;
    target.parts.push_back(TargetOne(field, ElementType(type), has_unit));
  } else if (type.id == TypeId::kMap && field.holds_entries()) {
    target.way = ProtoTarget::Way::kMap;
    target.parts.push_back(TargetOne(field.message->fields[0], MapKeyType(type), has_unit));
    target.parts.push_back(TargetField(field.message->fields[1], MapValueType(type), has_unit));
  } else if (!HoldsJson(type)) {
    ThrowCannotWrite(field, type);
  }
  return target;
}

std::vector<ProtoTarget> TargetMessage(const ProtoMessage& message,
                                       std::span<const MessageField> columns, bool has_unit) {
  const auto places = MatchProtoFields(message, columns);
  std::vector<ProtoTarget> targets;
  targets.reserve(columns.size());
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!places[column]) {
      throw SqlError(SqlState::kUndefinedColumn,
                     fmt::format("Protobuf message \"{}\" has no field for \"{}\"",
                                 message.full_name, columns[column].name));
    }
    targets.push_back(TargetField(message.fields[*places[column]], columns[column].type, has_unit));
    targets.back().column = column;
  }
  for (const ProtoField& field : message.fields) {
    if (!field.required || std::ranges::count(targets, &field, &ProtoTarget::field) > 0) continue;
    throw SqlError(SqlState::kUndefinedColumn,
                   fmt::format("required field \"{}\" of Protobuf message \"{}\" has no column",
                               field.name, message.full_name));
  }
  std::ranges::sort(targets, {}, [](const ProtoTarget& target) { return target.field->number; });
  return targets;
}

ProtobufSchema SchemaToWrite(std::span<const MessageField> fields,
                             const ProtobufEncoding& encoding) {
  if (encoding.schema) return *encoding.schema;
  return ProtobufSchema(ProtobufSchemaText(fields, encoding.message_name));
}

}  // namespace

struct ProtobufEncoder::Impl {
  Impl(std::span<const MessageField> message_fields, const ProtobufEncoding& encoding)
      : fields(message_fields.begin(), message_fields.end()),
        schema(SchemaToWrite(fields, encoding)),
        type(schema.Message(encoding.message_name)),
        targets(TargetMessage(type, fields, encoding.unit.has_value())),
        scalars(encoding.unit),
        json(scalars),
        nulls_are_defaults(encoding.nulls_are_defaults) {
    if (!encoding.schema_id) return;
    if (type.indexes.empty()) {
      throw SqlError(SqlState::kInvalidParameterValue,
                     fmt::format("a frame cannot name message \"{}\", which the schema imports",
                                 type.full_name));
    }
    AppendSchemaId(*encoding.schema_id, frame);
    AppendMessageIndexes(type.indexes, frame);
  }

  void WriteField(const ProtoTarget& target, Cell cell, std::vector<const ProtoField*>& oneofs,
                  std::string& out) {
    if (!cell && target.field->repeated) return;  // Protobuf has only the empty one.
    if (!cell && nulls_are_defaults && !target.field->required) return;
    if (!cell) return CheckHoldsNull(*target.field);
    ClaimOneof(*target.field, oneofs);
    Write(target, *cell, out);
  }

  void Write(const ProtoTarget& target, std::string_view cell, std::string& out) {
    const ProtoField& field = *target.field;
    switch (target.way) {
      case ProtoTarget::Way::kScalar:
        return scalars.Write(field, ScalarOfCell(target.type, cell), out);
      case ProtoTarget::Way::kSqlText:
        text.clear();
        AppendCellText(target.type, cell, text);
        return scalars.Write(field, {.kind = ProtoScalar::Kind::kText, .bytes = text}, out);
      case ProtoTarget::Way::kRecord:
        return WriteRecord(target, {cell}, out);
      case ProtoTarget::Way::kArray:
        return WriteArray(target, {cell}, out);
      case ProtoTarget::Way::kMap:
        return WriteMap(target, {cell}, out);
      case ProtoTarget::Way::kJson:
      case ProtoTarget::Way::kJsonOfAll:
        return WriteJson(target, cell, out);
    }
  }

  void WriteRecord(const ProtoTarget& target, Record record, std::string& out) {
    std::vector<const ProtoField*> oneofs(target.field->message->oneof_count);
    const size_t start = BeginNested(*target.field, out);
    for (const ProtoTarget& part : target.parts)
      WriteField(part, record.field(part.column), oneofs, out);
    EndNested(*target.field, start, out);
  }

  void WriteArray(const ProtoTarget& target, Array array, std::string& out) {
    if (array.rank() == 0) return;
    if (array.rank() > 1) ThrowMisfit("it has more than one dimension");
    const ProtoField& field = *target.field;
    const ProtoTarget& element = target.parts[0];
    const CellList cells = array.elements();
    if (!field.packed || element.way != ProtoTarget::Way::kScalar) {
      for (size_t i = 0; i < cells.size(); ++i) Write(element, NotNull(cells[i]), out);
      return;
    }
    const size_t start = BeginNested(field, out);
    for (size_t i = 0; i < cells.size(); ++i) {
      const WireValue value = scalars.ToWire(field, ScalarOfCell(element.type, NotNull(cells[i])));
      AppendWireValue(WireTypeOf(field.kind), value, out);
    }
    EndNested(field, start, out);
  }

  void WriteMap(const ProtoTarget& target, Map map, std::string& out) {
    for (size_t i = 0; i < map.size(); ++i) {
      const size_t start = BeginNested(*target.field, out);
      Write(target.parts[0], map.key(i), out);
      if (map.value(i) || !nulls_are_defaults) Write(target.parts[1], NotNull(map.value(i)), out);
      EndNested(*target.field, start, out);
    }
  }

  void WriteJson(const ProtoTarget& target, std::string_view cell, std::string& out) {
    Arena arena;
    const Jsonb value = target.type.id == TypeId::kJsonb ? Jsonb{cell} : ParseJsonb(cell, arena);
    if (target.way == ProtoTarget::Way::kJson) return json.WriteOne(*target.field, value, 0, out);
    json.WriteField(*target.field, value, 0, out);
  }

  static std::string_view NotNull(Cell element) {
    if (!element) ThrowMisfit("a repeated field or a map cannot hold NULL");
    return *element;
  }

  std::vector<MessageField> fields;
  ProtobufSchema schema;
  const ProtoMessage& type;
  std::vector<ProtoTarget> targets;
  std::string frame;
  ScalarFieldWriter scalars;
  ProtoJsonbWriter json;
  bool nulls_are_defaults;

  // Kept only to reuse their memory.
  std::vector<const ProtoField*> row_oneofs;
  std::string cell_bytes;
  std::string text;
};

ProtobufEncoder::ProtobufEncoder(std::span<const MessageField> fields,
                                 const ProtobufEncoding& encoding)
    : impl_(std::make_unique<Impl>(fields, encoding)) {}

ProtobufEncoder::~ProtobufEncoder() = default;

void ProtobufEncoder::Encode(const Batch& rows, size_t row, std::string& out) {
  Impl& self = *impl_;
  const size_t start = out.size();
  out += self.frame;
  self.row_oneofs.assign(self.type.oneof_count, nullptr);
  for (const ProtoTarget& target : self.targets) {
    try {
      const Cell cell = CellAt(rows.columns[target.column], row, self.cell_bytes);
      self.WriteField(target, cell, self.row_oneofs, out);
    } catch (const SqlError& error) {
      out.resize(start);
      throw SqlError(error.state(), fmt::format("cannot write column \"{}\" as Protobuf: {}",
                                                self.fields[target.column].name, error.message()));
    }
  }
}

}  // namespace freshet
